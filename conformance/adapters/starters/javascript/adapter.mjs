// A starter testee: the pipe protocol around reader.mjs. It answers `decode` alone, which earns
// the verdict "Descriptors"; the Python starter shows what Level 1 adds.
//
//     hurray-conformance run --command "node adapter.mjs"

import { createInterface } from "node:readline";
import { InvalidDescriptorError, readDescriptor } from "./reader.mjs";

/** The reply's values and its status. */
function answer(operation, request) {
  if (operation === "hello") {
    return [{ protocol: 1, name: "starter-javascript", version: "1.0", features: "" }, "accept"];
  }
  if (operation !== "decode") return [{}, "unsupported"];
  try {
    return [readDescriptor(Buffer.from(request.get("bytes"), "hex")), "accept"];
  } catch (error) {
    // Only the reader's own error is a rejection.
    const status = error instanceof InvalidDescriptorError ? "reject" : "crash";
    return [{}, `${status} ${String(error.message).replace(/\s+/g, " ")}`];
  }
}

console.log = console.error; // So that a stray console.log() is only a log.

let operation = null;
const request = new Map();
for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  if (operation === null) {
    operation = line;
  } else if (line !== "") {
    const equals = line.indexOf("=");
    request.set(line.slice(0, equals), line.slice(equals + 1));
  } else {
    const [values, status] = answer(operation, request);
    const lines = Object.entries(values).map(([name, value]) => `${name}=${value}\n`);
    process.stdout.write(`${lines.join("")}${status}\n`);
    operation = null;
    request.clear();
  }
}
