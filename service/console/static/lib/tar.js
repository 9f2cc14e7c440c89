// Many files as one tar archive. A Blob only refers to its parts, so nothing is read until it is sent.

const BLOCK = 512;
const NAME_BYTES = 100;
const encode = (text) => new TextEncoder().encode(text);
const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

function header(name, size, type) {
  const block = new Uint8Array(BLOCK);
  const octal = (value, digits, at) => block.set(encode(value.toString(8).padStart(digits, "0")), at);
  block.set(name.subarray(0, NAME_BYTES));
  octal(0o644, 7, 100);
  octal(size, 11, 124);
  block.set(encode(`        ${type}`), 148); // the checksum counts its own field as spaces
  block.set(encode("ustar  "), 257);
  octal(
    block.reduce((sum, byte) => sum + byte),
    7,
    148,
  );
  return block;
}

export function tar(files, name) {
  const parts = files.flatMap((file) => {
    const path = encode(file.name);
    const longName =
      path.length > NAME_BYTES ? [header(encode("././@LongLink"), path.length, "L"), path, padding(path.length)] : [];
    return [...longName, header(path, file.size, "0"), file, padding(file.size)];
  });
  return new File([...parts, new Uint8Array(2 * BLOCK)], name);
}
