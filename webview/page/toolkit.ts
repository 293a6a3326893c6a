// The toolkit is archived upstream, so this is the only module that knows it.
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeDropdown,
  vsCodeOption,
  vsCodePanels,
  vsCodePanelTab,
  vsCodePanelView,
  vsCodeProgressRing,
  vsCodeTextField,
  type Dropdown,
  type Panels,
  type TextField,
} from '@vscode/webview-ui-toolkit';
import { element, icon } from './dom';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodePanels(),
  vsCodePanelTab(),
  vsCodePanelView(),
  vsCodeProgressRing(),
  vsCodeTextField(),
);

export function button(label: string, onclick: () => void, appearance: 'primary' | 'secondary' = 'secondary'): HTMLElement {
  return element('vscode-button', { appearance, onclick }, label);
}

export function iconButton(name: string, label: string, onclick: () => void): HTMLElement {
  return element('vscode-button', { appearance: 'icon', 'aria-label': label, title: label, onclick }, icon(name));
}

export const progressRing = (label: string) => element('vscode-progress-ring', { 'aria-label': label });

export function searchField(label: string, value: string, onInput: (value: string) => void): HTMLElement {
  const glass = icon('search');
  glass.slot = 'start';
  const attributes = { placeholder: label, 'aria-label': label, value, oninput: () => onInput(field.value) };
  const field = element('vscode-text-field', attributes, glass) as TextField;
  return field;
}

export function dropdown(
  label: string,
  choices: Record<string, string>,
  chosen: string,
  onChange: (value: string) => void,
): HTMLElement {
  const options = Object.entries(choices).map(([value, text]) =>
    element('vscode-option', { value, selected: value === chosen ? '' : undefined }, text),
  );
  const list = element('vscode-dropdown', { 'aria-label': label, onchange: () => onChange(list.value) }, ...options) as Dropdown;
  return list;
}

export function tabs(
  label: string,
  pages: readonly { id: string; title: string; content: HTMLElement }[],
  active: string,
  onChange: (id: string) => void,
): HTMLElement {
  const panels = element(
    'vscode-panels',
    { 'aria-label': label, activeid: active, onchange: (event) => event.target === panels && onChange(panels.activeid) },
    ...pages.map(({ id, title }) => element('vscode-panel-tab', { id }, title)),
    ...pages.map(({ id, content }) => element('vscode-panel-view', { id: `${id}-view` }, content)),
  ) as Panels;
  return panels;
}
