import { ApiError, apiErrorOf, NO_ANSWER } from "../api/client";
import type { DroppedRecording } from "../api/types";
import { type Change, NO_FILTERS } from "../state/viewState";
import { NO_POSITIONS } from "../state/window";

/** The change that shows a dropped file, or leaves it. The scope and the window are kept for going back. */
export function showingRecording(recording: string): Change {
  return { ...NO_FILTERS, ...NO_POSITIONS, app: [], page: "overview", recording };
}

/** Uses XMLHttpRequest, because `fetch` does not report an upload's progress. */
export function upload(
  file: File,
  signal: AbortSignal,
  onProgress: (share: number) => void,
): Promise<DroppedRecording> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `api/recordings?${new URLSearchParams({ name: file.name })}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / (total || 1));
    request.onerror = () => reject(new ApiError(NO_ANSWER));
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(apiErrorOf(request.status, request.response));
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
