import pluralize from 'pluralize';
import { words } from '../../sql/words';

const FILLER = words(`
  a about all an and any are as at be by can did do does each find for from get give has have how i in is it its list many me
  most much my of on or our per show than that the their there this to us was we were what when where which who whose with
`);

const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const PIECES = new RegExp(
  `${UNSPACED.source}+|\\p{Lu}+s?(?!\\p{Ll})|\\p{Lu}?(?:(?!${UNSPACED.source})[\\p{Ll}\\p{Lo}\\p{M}])+|\\p{N}+`,
  'gu',
);

const singulars = new Map<string, string>();

/** The words of a name, a comment or a question: snake and camel case split, plurals folded, Chinese as pairs of characters. */
export function termsOf(text: string): string[] {
  return (text.normalize('NFKC').match(PIECES) ?? []).flatMap((piece) =>
    UNSPACED.test(piece) ? pairsOf(piece) : singular(piece),
  );
}

export function questionTerms(question: string): string[] {
  const terms = termsOf(question.replace(/\p{L}+/gu, (word) => (FILLER.has(word.toLowerCase()) ? '' : word)));
  return [...new Set(terms.length > 0 ? terms : termsOf(question))];
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.map((character, index) => character + (characters[index + 1] ?? ''));
}

function singular(word: string): string {
  let term = singulars.get(word);
  if (term === undefined) {
    if (singulars.size > 100_000) singulars.clear();
    singulars.set(word, (term = (word.length > 2 && pluralize.singular(word.toLowerCase())) || word.toLowerCase()));
  }
  return term;
}
