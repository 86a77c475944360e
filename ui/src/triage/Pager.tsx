import { here } from "../route";

const PAGE = 50;

export function Pager({ offset = "0", next }: { offset?: string; next: number | null }) {
  return (
    <nav className="row pager" aria-label="Pages">
      {Number(offset) > 0 && (
        <a className="button" href={here({ offset: Math.max(0, Number(offset) - PAGE) })}>
          Previous
        </a>
      )}
      {next !== null && (
        <a className="button" href={here({ offset: next })}>
          Next
        </a>
      )}
    </nav>
  );
}
