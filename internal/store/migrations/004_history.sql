-- The history's index. It is filled in batches behind the writers, one block of seqs at a time, so
-- that asking, deciding and claiming pay nothing for it. See filing.go.

-- The blocks that are filed. Both times rise with the block, even if the clock did not.
CREATE TABLE history_blocks (
    block        {{key}},
    latest_until BIGINT NOT NULL, -- no request up to this block was made later
    earliest_on  BIGINT NOT NULL  -- no request from this block on was made earlier
);
CREATE INDEX history_blocks_by_latest ON history_blocks (latest_until, block);
CREATE INDEX history_blocks_by_earliest ON history_blocks (earliest_on, block);

-- The requests of a block that one combination of filters selects, as offsets into the block.
CREATE TABLE history_lists (
    facet   BIGINT NOT NULL,
    block   BIGINT NOT NULL,
    offsets TEXT NOT NULL,
    PRIMARY KEY (facet, block)
);

-- Requests that were still pending when their block was filed, and so are in no list yet.
CREATE TABLE history_stragglers (seq {{key}});

-- How the filed requests ended, by the quarter of an hour, which fits every time zone's days.
CREATE TABLE history_tallies (
    quarter    {{key}},
    approved   BIGINT NOT NULL,
    denied     BIGINT NOT NULL,
    automatic  BIGINT NOT NULL,
    unanswered BIGINT NOT NULL
);
