// Seals calls with the key that came with this page, so that only the gate that served it can read
// or answer them. sealed.go is the other end, and describes the frames.

const page = document.querySelector('meta[name="assent-page"]').dataset;
const nonceSize = 12;

const utf8 = (text) => new TextEncoder().encode(text);

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

const pageKey = () => crypto.subtle.importKey("raw", fromBase64(page.key), "AES-GCM", false, ["encrypt", "decrypt"]);

// NotTheGate means that something answered which does not hold this page's key.
export class NotTheGate extends Error {}

// eventBatches yields the data of a body's server-sent events, as a list for those that arrived
// together. Handling them together spares the browser a layout for each of a thousand rows.
export async function* eventBatches(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader.read();
    if (chunk.done) return;
    const whole = (rest + chunk.value).split("\n\n");
    rest = whole.pop();
    yield whole.map((event) => event.slice("data: ".length));
  }
}

async function openFrame(data, key, callId, answerId, place) {
  const sealed = fromBase64(data.split(" ")[1]);
  const method = { name: "AES-GCM", iv: sealed.subarray(0, nonceSize), additionalData: utf8(`answer ${callId} ${answerId} ${place}`) };
  return new Uint8Array(await crypto.subtle.decrypt(method, key, sealed.subarray(nonceSize)));
}

function join(frames) {
  const joined = new Uint8Array(frames.reduce((size, frame) => size + frame.length, 0));
  let offset = 0;
  for (const frame of frames) {
    joined.set(frame, offset);
    offset += frame.length;
  }
  return joined;
}

// openAnswer yields an answer's head, and then its body in pieces. It throws unless the frames are
// all genuine and all there.
async function* openAnswer(body, key, callId) {
  let opened = 0;
  let answerId; // as the first frame names it, so that no frame of another answer opens
  for await (const batch of eventBatches(body)) {
    if (batch.length === 0) continue;
    answerId ??= batch[0].split(" ")[0];
    const frames = await Promise.all(batch.map((data, i) => openFrame(data, key, callId, answerId, opened + i)));
    const isLast = frames.at(-1).length === 0;
    if (opened === 0) yield frames.shift();
    opened += batch.length;
    yield join(frames);
    if (isLast) return;
  }
  throw new Error("The answer was cut short.");
}

// sendSealed resolves to the gate's own Response to a call: {method, path, key, stamp, form}.
export async function sendSealed(call, signal) {
  const key = await pageKey();
  const id = crypto.randomUUID();
  const iv = crypto.getRandomValues(new Uint8Array(nonceSize));
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv, additionalData: utf8("call") }, key, utf8(JSON.stringify({ ...call, id })));
  const carrier = await fetch("private/sealed", {
    method: "POST", headers: { "Assent-Page": page.id }, body: await new Blob([iv, sealed]).arrayBuffer(),
    redirect: "error", cache: "no-store", signal,
  });

  const answer = openAnswer(carrier.body, key, id);
  let head;
  try {
    head = JSON.parse(new TextDecoder().decode((await answer.next()).value));
  } catch (error) {
    const gateIsAway = carrier.status >= 500 || signal?.aborted; // a proxy answers for it with a 5xx
    throw gateIsAway ? error : new NotTheGate();
  }
  const body = new ReadableStream({
    async pull(stream) {
      const piece = await answer.next();
      if (piece.done) stream.close();
      else stream.enqueue(piece.value);
    },
  });
  return new Response(body, head);
}
