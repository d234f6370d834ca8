/** For an input that takes a name or an address, which the browser must not correct. */
export const CODE_FIELD = { className: 'mono', autoComplete: 'off', autoCapitalize: 'off', spellCheck: false };
