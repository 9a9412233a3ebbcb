import { IconButton } from "../components/Icon";

interface Props {
  words: readonly [subject: string, value: string];
  onEdit?(): void;
  onRemove(): void;
}

export function Chip({ words: [subject, value], onEdit, onRemove }: Props) {
  return (
    <span class="chip">
      <button type="button" class="clip" title={`${subject} ${value}`} disabled={!onEdit} onClick={onEdit}>
        {subject} <b>{value}</b>
      </button>
      <IconButton icon="close" label={`Remove: ${subject} ${value}`} onClick={onRemove} />
    </span>
  );
}
