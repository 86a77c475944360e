import { useMemo, useState } from "react";
import { counted } from "../format";
import { Icon } from "../Icon";
import { classes, TONES } from "../parts";
import { here } from "../route";
import type { Chapter } from "../types";
import { Windowed } from "../Windowed";
import { useDesk } from "./dossier";

const FEW = 24;

export function Chapters() {
  const { analysis, selected } = useDesk();
  const [toggled, setToggled] = useState(new Map<number, boolean>());
  const chapters = analysis?.chapters;
  const homes = useMemo(
    () => new Map(chapters?.flatMap(({ parts }) => parts.flatMap((part) => part.events.map((id) => [id, part])))),
    [chapters],
  );
  const current = homes.get(selected?.id ?? "");
  const few = (chapters ?? []).reduce((rows, { parts }) => rows + parts.length, 0) <= FEW;
  const rows = (chapters ?? []).flatMap((chapter, place) => {
    const open = toggled.get(place) ?? (few || (current ? chapter.parts.includes(current) : place === 0));
    const toggle = () => setToggled(new Map(toggled).set(place, !open));
    return [{ chapter, open, toggle }, ...(open ? chapter.parts : []).map((chapter) => ({ chapter }))];
  });
  return (
    <nav className="chapters">
      <Windowed label="Chapters" rows={rows} rowHeight={30} current={rows.findIndex((row) => row.chapter === current)}>
        {(row) => <Row {...row} current={row.chapter === current} />}
      </Windowed>
    </nav>
  );
}

function Row({
  chapter,
  open,
  toggle,
  current,
}: {
  chapter: Chapter;
  open?: boolean;
  toggle?: () => void;
  current: boolean;
}) {
  const { flags } = useDesk();
  const events = [chapter, ...chapter.parts].flatMap(({ events }) => events);
  const severities = events.flatMap((id) => flags.get(id) ?? []).map(({ severity }) => severity);
  const gravest = (["HIGH", "MEDIUM"] as const).find((severity) => severities.includes(severity));
  return (
    <div className={classes("chapter", toggle ? "top" : "part", current && "selected")}>
      {toggle && (
        <button className="bare" onClick={toggle} aria-expanded={open} aria-label={`Steps of ${chapter.title}`}>
          <Icon name="forward" />
        </button>
      )}
      <a
        href={here({ event: events[0] })}
        title={[chapter.actor, chapter.phase, chapter.title].filter(Boolean).join(" · ")}
      >
        {toggle && chapter.actor && <Icon name="result" />}
        <span className="clip">{chapter.title}</span>
        {gravest ? (
          <span className={`kind ${TONES[gravest]}`} title={`A ${gravest} finding`}>
            <Icon name={TONES[gravest]} />
          </span>
        ) : (
          chapter.failed > 0 && (
            <span className="kind quiet" title={counted(chapter.failed, "failed call")}>
              <Icon name="bad" />
            </span>
          )
        )}
      </a>
    </div>
  );
}
