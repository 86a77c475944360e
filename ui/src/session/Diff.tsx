import { whole } from "../format";

const LOOKS: Record<string, string> = { "+": "good", "-": "bad", "@": "muted" };

/** Each line starts with its sign. */
export function Diff({ lines }: { lines: string[] }) {
  return (
    lines.length > 0 && (
      <pre className="diff">
        {lines.map((text, place) => (
          <span key={place} className={LOOKS[text.charAt(0)]}>
            {text}
          </span>
        ))}
      </pre>
    )
  );
}

export function Extent({ added, removed, deleted }: { added: number; removed: number; deleted?: boolean }) {
  if (deleted) return <span className="extent bad">deleted</span>;
  if (added + removed === 0) return <span className="extent">no diff recorded</span>;
  return (
    <span className="extent">
      <span className="good">+{whole(added)}</span> <span className="bad">−{whole(removed)}</span>
    </span>
  );
}
