import { type ReactNode, useEffect, useRef, useState } from "react";
import { Banner } from "../components/Feedback";
import { Icon, IconButton } from "../components/Icon";
import { Prose } from "../components/Prose";
import { formatBytes } from "../format/quantities";
import { navigate } from "../state/navigation";
import { useShortcut } from "../state/shortcuts";
import { createStore, useStore } from "../state/store";
import { showingRecording, upload } from "./upload";
import "./FileDrop.css";

interface Transfer {
  file: File;
  /** From 0 to 1. */
  sent: number;
  refusal: string | null;
  cancel: () => void;
}

const transfer = createStore<Transfer | null>(null);

function open(files: FileList | null | undefined): void {
  const file = files?.[0];
  if (!file) return;
  transfer.get()?.cancel();
  const sending = new AbortController();
  function cancel(): void {
    sending.abort();
    transfer.set(null);
  }
  const report = (sent: number, refusal: string | null = null): void =>
    transfer.set({ file, sent, refusal, cancel });
  if (files.length > 1) {
    report(0, "Drop one file at a time. `jetlag open` shows several together.");
    return;
  }
  report(0);
  upload(file, sending.signal, report).then(
    ({ id }) => {
      transfer.set(null);
      navigate(showingRecording(id));
    },
    (error: Error) => report(0, error.message),
  );
}

export function FileButton(): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const choose = (): void => input.current?.click();
  useShortcut("openFile", choose);
  return (
    <>
      <IconButton icon="file" label="Open a .jfr file" onClick={choose} />
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ target }) => {
          open(target.files);
          target.value = "";
        }}
      />
    </>
  );
}

function Progress({ file, sent, refusal, cancel }: Transfer): ReactNode {
  return (
    <section className="transfer column" aria-label="Dropped file">
      <div className="row">
        <h2 className="grow clip">{file.name}</h2>
        <IconButton icon="close" label={refusal ? "Close" : "Cancel"} onClick={cancel} />
      </div>
      {refusal ? (
        <Banner tone="danger">
          <p className="grow">
            <Prose text={refusal} />
          </p>
        </Banner>
      ) : (
        <>
          <progress aria-label="Sent" value={sent < 1 ? sent : undefined} />
          <p className="muted small number">
            {sent < 1 ? `${formatBytes(sent * file.size)} of ${formatBytes(file.size)} sent` : "Reading it…"}
          </p>
        </>
      )}
    </section>
  );
}

/** Makes the whole page a drop target for recordings. */
export function FileDrop(): ReactNode {
  const [isOver, setIsOver] = useState(false);
  const current = useStore(transfer);
  useEffect(() => {
    const listening = new AbortController();
    // Each element that the pointer crosses is entered before the last is left.
    let depth = 0;
    function on(name: "dragenter" | "dragover" | "dragleave" | "drop", step: number): void {
      function listener(event: DragEvent): void {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        depth = Math.max(0, depth + step);
        setIsOver(depth > 0);
        if (name === "drop") open(event.dataTransfer.files);
      }
      addEventListener(name, listener, { signal: listening.signal });
    }
    on("dragenter", 1);
    on("dragover", 0);
    on("dragleave", -1);
    on("drop", Number.NEGATIVE_INFINITY);
    return () => listening.abort();
  }, []);
  return (
    <>
      {isOver && (
        <div className="drop-zone">
          <div className="column">
            <Icon name="file" />
            <h2>Drop a .jfr file to analyse it</h2>
            <p className="muted">
              It may be of any age. The server holds it for a while, apart from its profiles.
            </p>
          </div>
        </div>
      )}
      {current && <Progress {...current} />}
    </>
  );
}
