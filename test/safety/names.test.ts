import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isSensitiveName } from '../../src/runtime/masking/sensitive-names';
import { words } from '../../src/sql/words';

test('sensitive names are known in their usual spellings', () => {
  const names = words(`
  password passwd user_pwd passwordHash PASSWORDHASH password_salt client_secret SecretKey token accessToken
  reset_password_token APIKEY private_key_pem key_material auth_code creditCardNumber card_no cc_num cvv2 iban SSN national_id
  idcard passport_no tax_id drivers_license e_mail EMail emailAddress email2 email_normalized phone_no mobile telephone
  phone_e164 手机号 密码
`);
  assert.deepEqual(
    [...names].filter((name) => !isSensitiveName(name)),
    [],
  );
});

test('look-alikes are not', () => {
  const names = words(`token_count email_verified password_changed_at has_password max_tokens tokenizer secretary headphones hotel
    passenger email_opt_in phone_type token_expires_at primary_key public_key card_brand email_template_id is_mobile automobile
    mailing_address pass_rate api_key_id identity_column 密码修改时间`);
  assert.deepEqual(
    [...names].filter((name) => isSensitiveName(name)),
    [],
  );
  assert.deepEqual(
    ['bigint', 'text'].map((type) => isSensitiveName('email_id', type)),
    [false, true],
  );
});
