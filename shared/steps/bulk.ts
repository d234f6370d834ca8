export const BULK_ACTIONS = ['retry', 'release', 'cancel'] as const;
export type BulkAction = (typeof BULK_ACTIONS)[number];
