/** A value that outlasts a reload, and goes with the browser's tab. */
export function remembered<Value>(name: string) {
  const key = `doorbell.${name}`;
  return {
    read: () => JSON.parse(sessionStorage.getItem(key) ?? 'null') as Value | null,
    write: (value: Value | null) => sessionStorage.setItem(key, JSON.stringify(value)),
  };
}
