export function Timeline(_: { frame: unknown }) {
  return null;
}
