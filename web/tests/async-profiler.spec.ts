/** What the JDK alone does not record. These run when `JETLAG_RECORDINGS` is set. */

import { formatDuration, formatFigure, formatWeight } from "../src/format/quantities";
import { expect, test } from "./support/fixtures";
import { api, findBlock, pick, region, rows, settled, total, visit } from "./support/page";

test.describe("wall clock", () => {
  test.use({ recording: "grafana-wall.jfr.gz" });

  test("hides idle time, and says how much", async ({ page }) => {
    await visit(page, "page=wall");
    const busy = await api(page, "top", "kind=wall");
    expect(busy.hidden_idle).toBeGreaterThan(0);
    expect(await total(page)).toBe(formatDuration(busy.total));
    await page
      .getByRole("checkbox", { name: `Idle time ${formatDuration(busy.hidden_idle)} hidden` })
      .check();
    expect(await total(page)).toBe(formatDuration(busy.total + busy.hidden_idle));
  });

  test("shows each method's CPU time beside its wall time", async ({ page }) => {
    await visit(page, "page=wall&code=all");
    await page.getByRole("button", { name: "Total CPU" }).click();
    const top = await api(page, "top", "kind=wall&sort=cpu");
    const [row] = top.rows;
    expect(row?.cpu?.total).toBeGreaterThan(0);
    const cells = rows(page).first().getByRole("cell");
    await expect(cells.nth(3)).toContainText(formatDuration(row?.total ?? 0));
    await expect(cells.nth(4)).toHaveText(formatFigure(row?.cpu?.total ?? 0, top.cpu_source?.unit ?? "ns"));
  });
});

test.describe("native frames", () => {
  test.use({ recording: "grafana-kafka_cpu_0.jfr.gz" });

  test("are in the graph until they are switched off, which keeps their time", async ({ page }) => {
    await visit(page, "page=cpu");
    const legend = page.getByRole("list", { name: "Legend" });
    await expect(legend).toContainText(/JVM.*Native/);
    await findBlock(page, "^epoll_wait$");
    await expect(region(page, "Block")).toContainText("epoll_wait Native");

    const before = await total(page);
    await page.getByRole("checkbox", { name: "Native frames" }).uncheck();
    await settled(page);
    await expect(legend).not.toContainText("Native");
    expect(await total(page)).toBe(before);
  });

  test("of the JVM's own threads come with expert mode", async ({ page }) => {
    await visit(page, "page=cpu");
    const user = await api(page, "top");
    await expect(
      page.getByText(`+${formatWeight(user.hidden_jvm_threads, user.unit)} in JVM threads`),
    ).toBeVisible();
    await pick(page, "Expert");
    expect(await total(page)).toBe(formatWeight(user.total + user.hidden_jvm_threads, user.unit));
  });
});
