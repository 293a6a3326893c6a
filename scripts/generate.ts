import { writeFileSync } from 'node:fs';
import { generatedFiles } from './generated-files';

generatedFiles().then((files) => Object.entries(files).forEach(([path, text]) => writeFileSync(path, text)));
