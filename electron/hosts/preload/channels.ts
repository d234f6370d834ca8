export const REQUEST_CHANNEL = 'doorbell:request';
export const EVENT_CHANNEL = 'doorbell:event';
export const COMMAND_CHANNEL = 'doorbell:command';
export const MENU_CHANNEL = 'doorbell:menu';
