import * as vscode from 'vscode';
import type { Sluice } from '../sluice';
import type { AnswerMetadata } from './transcript';

export function registerParticipant(sluice: Sluice): void {
  if (!vscode.chat?.createChatParticipant) return;
  const participant = vscode.chat.createChatParticipant('sluice.chat', async (...request) =>
    (await import('./answer')).answer(sluice, ...request),
  );
  participant.iconPath = vscode.Uri.joinPath(sluice.context.extensionUri, 'media/icon.png');
  participant.followupProvider = {
    provideFollowups: ({ metadata }) =>
      (metadata as AnswerMetadata | undefined)?.ending === 'ran out' ? [{ prompt: 'Go on' }] : [],
  };
  sluice.own(participant);
}
