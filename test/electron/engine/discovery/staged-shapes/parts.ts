// SQL that many shapes share.
export const each = (names, form) => names.split(/\s+/).map(form).join(', ');
export const JSONB = "jsonb_build_object('n', :n)";
export const LATER = "now() + :delay * interval '1 s'";
