import type { Query, Top, TopRow } from "./types";
import { useView, type View } from "./useView";

export interface TopView extends View<Top> {
  /** True when the rows are the application's, and Self holds their JDK and library callees too. */
  applicationOnly: boolean;
  /** True when all code is listed because no stack has an application frame. */
  noApplication: boolean;
}

/** The table's rows. `sort: "self"` follows whichever Self is shown. */
export function useTop(query: Query<"top">, wantsApplication: boolean): TopView {
  const sort = query.sort === "self" ? "app_self" : query.sort;
  const application = useView("top", wantsApplication ? { ...query, sort, application_only: true } : null);
  const noApplication = application.data?.row_count === 0 && application.data.focused > 0;
  const applicationOnly = wantsApplication && !noApplication;
  const all = useView("top", applicationOnly ? null : query);
  return { ...(applicationOnly ? application : all), applicationOnly, noApplication };
}

export function selfOf(figures: Pick<TopRow, "self" | "app_self">, applicationOnly: boolean): number {
  return applicationOnly ? figures.app_self : figures.self;
}
