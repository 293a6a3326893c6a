import { words } from '../../sql/words';

const KEY_KINDS = `api|access|secret|private|priv|signing|sign|encryption|encrypted|crypto|master|ssh|gpg|pgp|rsa|aes|hmac|jwt
  |tls|ssl|auth|app|client|consumer|session|license|licence|recovery|account|shared|stripe|aws|webhook|otp|totp|mfa`;
const NUMBER = '(?:number|num|no|nr|nbr)';

const CREDENTIALS = String.raw`\w*pass (?:word|wd|phrase|code)\w*|(?:user |db |hashed )?(?:pwd|pw|psw)(?: hash)?
  |(?:user|db|admin|login|smtp) pass|pass hash|^pass$|(?:client|app|api|otp|totp|jwt)?secrets?|credentials?|creds
  |(?:access|refresh|auth|api|id|session|reset|csrf|bearer)?token(?:hash)?|(?:access|refresh|auth|api|session|oauth) tokens
  |(?:${KEY_KINDS}) keys?|key (?:material|pem|hash)|jwt|t?otp|salt$|^pin$|pin hash|(?:card|atm|security|user) pin
  |(?:recovery|backup|security|verification|reset|mfa|auth) codes?|security answer|seed phrase|mnemonic
  |authentication string|^authorization$|authorization header|connection string|^cookies?$|session cookie`;
const CARDS = `(?:credit|debit|bank|payment) card(?: ${NUMBER})?|(?:card|cc|pan|acct|bank account|routing) ${NUMBER}
  |account number|^pan$|card pan|ccn|cv[vc]|iban|bank account$`;
const IDENTITIES = `ssn|social (?:security|insurance)(?: ${NUMBER})?|national (?:id|identity|insurance)(?: ${NUMBER})?
  |(?:id|identity) card(?: ${NUMBER})?|(?:id|identity|identification|tax|nhs|sin) ${NUMBER}
  |(?:tax|taxpayer|citizen|government|gov|personal|resident) id|^identity$|^i?tin$|passport(?: ${NUMBER}| id)?
  |driv(?:ers?|ing) licen[cs]e(?: ${NUMBER})?|aadhaa?r|nino|cpf|dni|pesel`;
const CONTACTS = String.raw`\w*emails?(?:addr(?:ess)?(?:es)?)?|e mail|^mail$|mail addr(?:ess)?$|(?:user|contact) mail
  |(?:tele|cell|mobile|home|work|user|contact)?phones?(?:${NUMBER}s?)?|mobile$|(?:mobile|cell|contact|whatsapp) ${NUMBER}
  |tel(?:no)?|fax|msisdn`;

/** A term covers whole words of a name. A space matches a word break or none: `api key` is `api_key`, `apiKey` and `apikey`. */
const TERMS = [CREDENTIALS, CARDS, IDENTITIES, CONTACTS].join('|').replace(/\n\s*/g, '').replaceAll(' ', ' ?');
const TERM = new RegExp(String.raw`\b(?:${TERMS})\b`, 'g');
const HAN_TERM = new RegExp(
  '(密码|密碼|口令|密钥|秘钥|私钥|令牌|邮箱|郵箱|电子邮件|手机|手機|电话|電話|身份证|身分證|证件号|护照|银行卡|卡号)' +
    '(?!.*(时间|日期|状态|类型|次数|数量|品牌|型号|验证$))',
);

/** After a term, these make the name one of a fact about the value. */
const FACTS = words(`
  count counts cnt total sum avg length len size limit usage used cost price rate score strength attempts retries tries version
  verified validated valid invalid confirmed enabled disabled required allowed active visible public set sent changed updated
  created expired expires expiry expiration ttl lifetime age at on date time timestamp ts days status state type kind format flag
  policy provider algorithm algo method scope scopes opt optin optout consent subscribed notifications notification preference
  preferences settings frequency template subject body campaign bounced opened clicks brand model os carrier country domain symbol
  decimals balance amount supply index position budget name label issuer marketing
`);
/** Before a term, likewise. */
const QUESTIONS =
  /^(is|has|have|had|can|should|must|needs?|requires?|allows?|use|show|hide|send|notify|num|n|count|total|max|min|avg) /;

/** Whether a column, key or field is named like a credential, a card or identity number, an email address or a phone number. */
export function isSensitiveName(name: string, type = ''): boolean {
  if (/^(bool|tinyint\(1\)|bit\(1\)|date|time|interval)/.test(type)) return false;
  if (HAN_TERM.test(name)) return !name.startsWith('是否');
  const spaced = name
    .slice(0, 256)
    .replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ')
    .trim();
  const last = [...spaced.matchAll(TERM)].at(-1);
  if (!last || QUESTIONS.test(spaced) || /^(voice|rsa public|ssh public) ?(mail|key)/.test(spaced)) return false;
  const following = spaced.slice(last.index + last[0].length).split(' ');
  // `email_id` is a reference when it is a number, and in much of the world an address when it is text.
  if (/^(ids?|uuid|fk)$/.test(following.at(-1)!))
    return /mail/.test(last[0]) && !/int|uuid|serial/.test(type) && following.length === 2;
  return !FACTS.has(following.at(-1)!) && !following.includes('opt');
}
