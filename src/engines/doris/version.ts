const BRAND = '(apache doris|doris|selectdb|velodb)';
const RELEASE = new RegExp(
  String.raw`^(?:${BRAND}(?: (?:core|enterprise|cloud))?(?: version)? )?(?:${BRAND}-)*(\d+)\.(\d+)\.(\d+)` +
    String.raw`(?:-(?:rc|alpha|beta)\d*)?(?:-[0-9a-f]{7,40})?(?=[ (,]|$)`,
  'i',
);

/** `@@version` can be set by an administrator, so only `@@version_comment` tells. */
export function isDoris(versionComment: string): boolean {
  return new RegExp(`\\b${BRAND}\\b`, 'i').test(versionComment);
}

/** `X.Y.Z` out of `@@version_comment` or a node's Version. A development build, or any other form, has none. */
export function dorisVersion(text: string): string | undefined {
  const [, brand, repeated, ...numbers] = RELEASE.exec(text.trim()) ?? [];
  if (brand && repeated && !brand.toLowerCase().endsWith(repeated.toLowerCase())) return undefined;
  const version = numbers.map(Number).join('.');
  return version === '' || version === '0.0.0' ? undefined : version;
}

export function deploymentModeOf(versionComment: string): string {
  if (/cloud mode/i.test(versionComment)) return 'cloud';
  const shared = /shared[ -](data|nothing)/i.exec(versionComment)?.[1];
  return shared ? `shared_${shared.toLowerCase()}` : 'unknown';
}
