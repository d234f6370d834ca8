import { resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolveTarget, splitPassword } from '../../../../../electron/engine/connect/target.ts';
import { UserError } from '../../../../../shared/user-error.ts';
import { homeWith } from './home.ts';

const URL = 'postgres://ann:hunter2@db:6000/app';
const JDBC = 'jdbc:postgresql://db:6000/app?user=ann&password=hunter2';
const PAIRS = 'host=db port=6000 dbname=app user=ann password=hunter2';
const USUAL = { host: 'db', port: 6000, database: 'app', user: 'ann', password: 'hunter2', tls: { mode: 'prefer' } };

test.for<[string, object?]>([
  [`\uFEFF  ${URL}\r\n`],
  [`"${URL}"`],
  [`' ${URL} '`],
  [`“${URL}”`],
  [`"${PAIRS}"`],
  [`DATABASE_URL=${URL} # staging`],
  [`DATABASE_URL = "${URL}" # staging`],
  [`"DATABASE_URL=${URL}"`],
  [`export POSTGRES_URL_NON_POOLING='${URL}';`],
  [`DATABASE_URL: ${URL}`],
  [`DATABASE_URL="${PAIRS}"`],
  [`$env:DATABASE_URL = "${URL}"`],
  [`spring.datasource.url=${JDBC}`],
  [URL.replace('postgres', 'PostgreSQL')],
  [URL.replace('postgres', 'postgresql+psycopg')],
  [PAIRS.replace('host', 'Host')],
  [`psql ${URL}`],
  [
    `$ /usr/bin/psql '${URL}?sslmode=require&channel_binding=require'`,
    { tls: { mode: 'require', channelBinding: 'require' } },
  ],
  [`psql -h other -U bob -d "${PAIRS}"`],
  ['PGPASSWORD=hunter2 psql -h db -p 6000 -U ann -d app'],
  ["PGPASSWORD='hunter2' PGHOST=other psql -hdb \\\r\n --port=6000 app ann -W -c 'select 1;'"],
  ['PGPASSWORD=hunter2 psql postgres://ann@db:6000/app'],
  ['export PGHOST=db PGPORT=6000\nexport PGUSER=ann PGDATABASE=app PGPASSWORD=hunter2'],
  [`PGPASSWORD='hunter2 $x' psql -h db -p 6000 -U "o'd" app`, { user: "o'd", password: 'hunter2 $x' }],
  [`${JDBC}+x&ApplicationName=a`, { password: 'hunter2 x' }],
  [`${JDBC}&ssl=true&currentSchema=a,+b`, { tls: { mode: 'verify-full' }, options: '-c search_path=a,\\ b' }],
  [`psql -W ${URL}`],
  ['PGPASSWORD=hunter2 psql -h db -p 6000 -U ann -W app'],
  [`${URL}?sslmode=verify-full&ssl=true`, { tls: { mode: 'verify-full' } }],
  [`${URL}?ssl=true&sslmode=prefer`, { tls: { mode: 'require' } }],
  [`${URL}?ssl=false&sslmode=disable`, { tls: { mode: 'disable' } }],
  [`${PAIRS} sslmode=verify-ca requiressl=1`, { tls: { mode: 'verify-ca' } }],
  [`${URL}?user=iam:ann&dbname=host%3Dx`, { user: 'iam:ann', database: 'host=x' }],
  [`${JDBC}&sslmode=require&ssl=true`, { tls: { mode: 'require' } }],
  [`${JDBC}&ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory`, { tls: { mode: 'require' } }],
  [
    `${JDBC}&targetServerType=preferSecondary&loadBalanceHosts=true`,
    { sessionAttrs: 'prefer-standby', shuffleHosts: true },
  ],
  [`${URL}?schema=public&connection_limit=5&pool_timeout=2`, { options: undefined }],
  [`${URL}?schema=Jobs`, { options: '-c search_path="Jobs"' }],
  [`${URL}?schema=jobs&pgbouncer=true`, { options: undefined }],
  [`${URL}?sslaccept=strict&sslmode=require`, { tls: { mode: 'verify-full', rootCert: 'system' } }],
  [
    `${URL}?sslaccept=strict&sslcert=ca.pem`,
    { tls: { mode: 'verify-full', rootCert: resolve('ca.pem'), cert: undefined } },
  ],
  [`${URL}?sslmode=no-verify&connect_timeout=7`, { tls: { mode: 'require' }, connectTimeoutMs: 7000 }],
  [`${URL}?sslrootcert=system&require_auth=!md5`, { tls: { mode: 'verify-full' }, requireAuth: '!md5' }],
  [
    URL.replace('db:6000', '[::1]:6000,[fe80::1%25en0],b:7'),
    {
      host: '::1',
      fallbacks: [
        { host: 'fe80::1%en0', port: 5432 },
        { host: 'b', port: 7 },
      ],
    },
  ],
])('%j is read, with and without its password', ([pasted, differences]) => {
  const env = homeWith();
  const expected = { ...USUAL, ...differences };
  expect(resolveTarget(pasted, env)).toMatchObject(expected);
  expect(resolveTarget(undefined, { ...env, DATABASE_URL: pasted })).toMatchObject(expected);

  const { connection, password } = splitPassword(pasted);
  expect(connection).not.toMatch(/hunter2|psql|export|_URL/);
  expect({ ...resolveTarget(connection, env), password }).toMatchObject(expected);
});

test.for([
  ['postgres://ann:hun@ter2@db/app', 'unescaped @'],
  ['postgres://ann:hun/ter2@db/app', 'unescaped @ or /'],
  ['postgres://ann:12/hun#ter2@db/app', 'unescaped @ or /'],
  ['postgres://ann:hun@x/ter2@db/app', 'unescaped @'],
  ['postgres://ann:12/x?hun=1&ter2=2@db', 'unescaped @'],
  ['postgres://db:6000?password=hun@ter2', 'an @ follows its ?'],
  ['postgres://ann:hun%ter2@db/app', '%25'],
  ['postgres://ann:hunter2/app', 'port is not a number'],
  ['postgres://db/app?password=hun&ter2=x', 'after the password'],
  ['postgres://db/app?password=hun&ter2', 'has no "="'],
  ['postgres://db/app&password=hunter2', 'dbname'],
  [`${URL}?sslmode=require&ssl=false`, 'contradicts'],
  [`${URL}?ssl=true&sslmode=disable`, 'contradicts'],
  [`${URL}?ssl=true&ssl=0`, 'contradicts'],
  [`${URL}?sslmode=verify-full&ssl=require`, 'contradicts'],
  [`${JDBC}&ssl=false&sslmode=require`, 'contradicts'],
  [`${PAIRS} sslmode=require requiressl=0`, 'contradicts'],
  [`${URL}&sslmode=require`, 'holds a parameter'],
  [`${URL} sslmode=require`, 'holds a parameter'],
  [`${URL}%3FSSL%3Dtrue`, 'holds a parameter'],
  ['host=db dbname=app?sslmode=require', 'separated by spaces'],
  ['psql -h db -W hunter2 app', '-W takes no value'],
  ['psql -h db -d app -W hunter2', '-W takes no value'],
  ['psql -h db app --password hunter2', '-W takes no value'],
  ['psql -h db -U ann:hunter2', 'may hold the password'],
  ['postgres://ann%3Ahunter2@db/app', 'may hold the password'],
  ['postgres:///ann:hunter2@db/app', 'holds a URL'],
  ['postgres://::1/app', 'IPv6'],
  [`${URL}\nOTHER=1`, 'several lines'],
  [`${URL}?sslmod=require`, '"sslmod" is unknown'],
  [`${URL}?sslmode=on`, 'value of sslmode'],
  [`${URL}?gssencmode=require`, 'GSSAPI'],
  [`${URL}?require_auth=gss`, 'GSSAPI'],
  [`${URL}?require_auth=md5,!none`, 'all or none'],
  [`${URL}?replication=database`, 'replication'],
  [`${URL}?sslidentity=a.p12`, 'PKCS'],
  [`${URL}?sslrootcert=system&sslmode=require`, 'verify-full'],
  [`${URL}?sslnegotiation=direct`, 'sslmode=require'],
  ['postgresql+psycopg://ann:hunter2@/app?host=a&host=b', 'repeats host'],
  [`"${URL}`, 'quote'],
  [`dbname=${URL}`, 'holds a URL'],
  ['mysql://ann:hunter2@db/app', 'not a PostgreSQL'],
  ['ann:hunter2@db/app', 'neither a URL'],
  ['password=hun ter2', 'no "=" after'],
  ['password=hun ter2=x', 'after the password'],
  ["password='hunter2", 'never closed'],
  ['user= password=hunter2', 'no value'],
  ['Host=db;Password=hunter2', 'separated by spaces'],
  ['host=db:6000', 'port and role apart'],
  ['psql $DATABASE_URL', 'shell'],
  ['PGPASSWORD="hun$ter2" psql', 'shell'],
  ['PGPASSWORD=hun ter2 psql', 'neither a PG*'],
  ['psql -h db | less', 'more than one'],
  ['psql --hunter2', 'option'],
  ['psql host=db user=ann password=hunter2', 'quote a string'],
  ['psql host=db password=hunter2', 'holds a URL or other'],
  ['x'.repeat(20_000), 'longer than'],
])('refusal %$ names its cause and no part of the password', ([pasted, cause]) => {
  const resolve = () => resolveTarget(pasted, homeWith());
  expect(resolve).toThrow(UserError);
  expect(resolve).toThrow(cause);
  expect(resolve).not.toThrow(/hun|ter2/);
});

test.for([`${URL}?sslpassword=secret`, 'postgres://ann:hunter2/app', 'psql -p hunter2'])(
  '%s is not handed back as safe to keep',
  (text) => {
    expect(() => splitPassword(text)).toThrow(UserError);
  },
);

test('a password put into a URL unescaped is read whole or refused, and never shown', () => {
  const env = homeWith();
  const piece = fc.constantFrom('ZQ', '12', 'user=', ...'@/#?:&= \'"\\,[]$');
  const passwords = fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(''));
  const property = fc.property(passwords, (password) => {
    const text = `postgres://ann:${password}@db:6000/app`;
    let target: object;
    try {
      target = resolveTarget(text, env);
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
      expect(error.message).not.toContain('ZQ');
      return;
    }
    expect(target).toMatchObject({ ...USUAL, password });
    expect(splitPassword(text)).toEqual({ connection: 'postgres://ann@db:6000/app', password });
  });
  fc.assert(property, { seed: 1, numRuns: 5000, examples: [['12/?user=ZQ']] });
});

test('ssl=true does not weaken PGSSLMODE', () => {
  expect(resolveTarget(`${URL}?ssl=true`, { ...homeWith(), PGSSLMODE: 'verify-ca' }).tls?.mode).toBe('verify-ca');
});
