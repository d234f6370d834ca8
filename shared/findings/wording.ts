export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function moment(ms: number): string {
  return new Date(ms).toISOString();
}
