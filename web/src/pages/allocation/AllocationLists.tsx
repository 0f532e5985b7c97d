import type { ReactNode } from "react";
import type { Allocation, AllocationPath, TopRow } from "../../api/types";
import { amountColumn } from "../../components/Amount";
import { MoreRows } from "../../components/MoreRows";
import { Name } from "../../components/Name";
import { Table } from "../../components/Table";
import { chooseMethod } from "../../explorer/choice";
import { splitJavaName, splitName } from "../../format/names";
import { matcherFor } from "../../format/search";
import { NameWithSource } from "../../source/SourceLink";
import { navigate, useViewState } from "../../state/navigation";
import { NO_FOCUS } from "../../state/viewState";

const FRAMES_IN_A_LINE = 6;

/** Headed by the application method that is responsible, since the leaf is most often the JDK's. */
function Path({ path, open }: { path: AllocationPath; open: boolean }): ReactNode {
  const responsible = path.frames.find(({ category }) => category === "application") ?? path.frames[0];
  const line = path.frames.slice(0, FRAMES_IN_A_LINE).map((frame) => splitName(frame).short);
  const numbered = path.frames.map((frame, depth) => ({ frame, depth }));
  return (
    <div className="allocation-path">
      <div className="row">
        {responsible && <Name of={responsible} />}
        {path.class && (
          <span className="badge clip" title={path.class}>
            {splitJavaName(path.class, "class").short}
          </span>
        )}
      </div>
      {open ? (
        <ol className="small" aria-label="Stack">
          {numbered.map(({ frame, depth }) => (
            <li key={depth}>
              <NameWithSource of={frame} />
            </li>
          ))}
        </ol>
      ) : (
        <p className="clip muted small">{line.join(" ← ")}</p>
      )}
    </div>
  );
}

export function AllocatingPaths({ allocation }: { allocation: Allocation }): ReactNode {
  const { focus, search } = useViewState();
  const matches = matcherFor(search);
  return (
    <Table<AllocationPath>
      name="Top allocating paths"
      columns={[
        {
          label: "Whole stack, leaf first",
          cell: (path) => <Path path={path} open={path.focus === focus} />,
        },
        amountColumn("Allocated", allocation, (path) => path.bytes),
      ]}
      rows={allocation.paths}
      keyOf={(path) => path.focus}
      chosen={focus}
      onChoose={(path) =>
        navigate({
          ...NO_FOCUS,
          graph: "top_down",
          method: "",
          focus: path.focus === focus ? "" : path.focus,
        })
      }
      matches={(path) => path.frames.some(({ name }) => matches(name))}
    >
      <MoreRows shown={allocation.paths.length} count={allocation.path_count} />
    </Table>
  );
}

export function AllocatingFrames({ allocation }: { allocation: Allocation }): ReactNode {
  const state = useViewState();
  const matches = matcherFor(state.search);
  return (
    <Table<TopRow>
      name="Top self allocating frames"
      columns={[
        { label: "Frame", cell: (row) => <NameWithSource of={row} /> },
        amountColumn("Self", allocation, (row) => row.self),
        amountColumn("Total", allocation, (row) => row.total),
      ]}
      rows={allocation.frames}
      keyOf={(row) => row.name}
      chosen={state.chosen}
      onChoose={(row) => chooseMethod(state, row.name)}
      choosesOnArrow
      matches={(row) => matches(row.name)}
    >
      <MoreRows shown={allocation.frames.length} count={allocation.frame_count} />
    </Table>
  );
}
