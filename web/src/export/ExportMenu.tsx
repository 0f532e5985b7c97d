import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, NO_ANSWER, request } from "../api/client";
import { Banner } from "../components/Feedback";
import { Icon } from "../components/Icon";
import { Popover } from "../components/Popover";
import { Prose } from "../components/Prose";
import "./ExportMenu.css";

export interface Download {
  label: string;
  hint: string;
  url: string;
  fileName: string;
}

/** Fetched first, since a plain link could not show why the server refuses. */
async function save({ url, fileName }: Download): Promise<void> {
  const href = URL.createObjectURL(await (await request(url, {})).blob());
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

function Choices({ downloads, close }: { downloads: Download[]; close: () => void }): ReactNode {
  const { mutate, isPending, variables, error } = useMutation({ mutationFn: save });
  return (
    <>
      <div className="export-choices">
        {downloads.map((download, index) => (
          <button
            key={download.label}
            type="button"
            data-first-focus={index === 0 || undefined}
            onClick={() => isPending || mutate(download, { onSuccess: close })}
          >
            <strong>{download.label}</strong>{" "}
            <span className="muted small">
              {isPending && variables.label === download.label ? "Writing…" : download.hint}
            </span>
          </button>
        ))}
      </div>
      {error && (
        <Banner tone="danger">
          <p>
            <Prose text={error instanceof ApiError ? error.message : NO_ANSWER} />
          </p>
        </Banner>
      )}
    </>
  );
}

export function ExportMenu({ downloads }: { downloads: Download[] }): ReactNode {
  const label = (
    <>
      <Icon name="download" />
      Export
    </>
  );
  return (
    <Popover name="Export" label={label} align="right">
      {(close) => <Choices downloads={downloads} close={close} />}
    </Popover>
  );
}
