export const REQUEST_CHANNEL = 'doorbell:request';
export const EVENT_CHANNEL = 'doorbell:event';
