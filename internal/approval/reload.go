package approval

// EventRulesLoaded is the audit's event for the rules with which a gate starts, and for each change to them.
const EventRulesLoaded = "rules_loaded"
