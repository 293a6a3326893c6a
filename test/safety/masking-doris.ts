import { dorisFailure, startDoris } from '../servers/doris';

/** Doris has no stored functions, and the stand-in has an information_schema of its own. */
export const NOT_ON_DORIS = /_of\(|ndv\(|information_schema/;

/** Doris's own syntax, each with a statement that gives the same result on MySQL, and a letter a column. */
export const DORIS_FLOWS = {
  'SELECT * EXCEPT (id, doc) FROM people': [
    'SELECT name, email, phone, token_count, email_verified, login FROM people',
    '-MM--M',
  ],
  'SELECT * EXCEPT (contact) FROM renamed': ['SELECT id, who FROM renamed', '--'],
  'SELECT * REPLACE (contact AS who) FROM renamed': ['SELECT id, contact AS who, contact FROM renamed', 'MMM'],
  "SELECT name, part FROM people LATERAL VIEW explode_split(email, '@') t AS part": [
    'SELECT name, email AS part FROM people',
    '-M',
  ],
  'SELECT array_map(x -> upper(x), [email]) a, id FROM people': ['SELECT upper(email) a, id FROM people', 'M-'],
  "SELECT doc['plan'] a, doc['contact']['email'] b FROM people": [
    "SELECT doc->>'$.plan' a, doc->>'$.contact.email' b FROM people",
    '-M',
  ],
  'SELECT p.name, p.login FROM people FOR VERSION AS OF 1 p': ['SELECT name, login FROM people', '-M'],
  'SELECT max_by(name, id) a, max_by(email, id) b FROM people': ['SELECT name a, email b FROM people', '-M'],
};

/** The stand-in evaluates almost no SQL, so it passes on to `mysql` whatever names none of its own tables. */
export async function dorisOver(mysql) {
  const doris = await startDoris();
  doris.on(
    /^(?:SHOW CREATE TABLE |(?=.*\bFROM\b)\(?(?:SELECT|WITH)\b)(?!.*information_schema|.*\bFROM \w+\(\))/is,
    async (_, { text }) => {
      const connection = await mysql.connect();
      try {
        const [rows, fields] = await connection.query({
          sql: DORIS_FLOWS[text]?.[0] ?? text.replace(' AS STRING', ' AS CHAR'),
          rowsAsArray: true,
          typeCast: (field) => field.string('utf8'),
        });
        return { columns: fields.map(({ name }) => name), rows };
      } catch (error) {
        throw dorisFailure(error.message);
      } finally {
        await connection.end();
      }
    },
  );
  doris.on(/^EXPLAIN /, { columns: ['Explain String'], rows: [['PLAN FRAGMENT 0'], ['  0:VUNION']] });
  return doris;
}
