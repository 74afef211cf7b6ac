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

// events yields the data of each server-sent event of a body.
export async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const chunk = await reader.read();
    if (chunk.done) return;
    const whole = (rest + chunk.value).split("\n\n");
    rest = whole.pop();
    for (const event of whole) yield event.slice("data: ".length);
  }
}

// frames yields the frames of an answer, and throws unless they are all genuine and all there.
async function* frames(body, key, callId) {
  let place = 0;
  for await (const data of events(body)) {
    const sealed = fromBase64(data);
    const method = { name: "AES-GCM", iv: sealed.subarray(0, nonceSize), additionalData: utf8(`answer ${callId} ${place}`) };
    const frame = new Uint8Array(await crypto.subtle.decrypt(method, key, sealed.subarray(nonceSize)));
    if (frame.length === 0) return;
    yield frame;
    place++;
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

  const answer = frames(carrier.body, key, id);
  let head;
  try {
    head = JSON.parse(new TextDecoder().decode((await answer.next()).value));
  } catch (error) {
    const gateIsAway = carrier.status >= 500 || signal?.aborted; // a proxy answers for it with a 5xx
    throw gateIsAway ? error : new NotTheGate();
  }
  const body = new ReadableStream({
    async pull(stream) {
      const frame = await answer.next();
      if (frame.done) stream.close();
      else stream.enqueue(frame.value);
    },
  });
  return new Response(body, head);
}
