import type { Rule } from '../../check.ts';

export const LISTENER_RULES: Rule[] = [];
