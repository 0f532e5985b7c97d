/** Pictures of a pixel a column, written straight into memory. A canvas's own calls are too slow for so many. */

import { type ReactNode, useLayoutEffect, useRef } from "react";
import type { Pixels } from "../components/useCanvas";
import type { Colour, Palette } from "../theme/theme";

/** An opaque colour, as a little-endian machine keeps a pixel. */
export type Ink = number;

export interface Picture {
  pixels: Uint32Array;
  width: Pixels;
}

export interface Layer {
  ink: Ink;
  values: (number | null)[];
}

function inkOfChannels([red = 0, green = 0, blue = 0]: number[]): Ink {
  return ((255 << 24) | (blue << 16) | (green << 8) | red) >>> 0;
}

export function inkOf(palette: Palette, colour: Colour): Ink {
  return inkOfChannels((palette[colour].match(/\d+/g) ?? []).map(Number));
}

export function mixed(ink: Ink, other: Ink, share: number): Ink {
  const channel = (shift: number): number =>
    ((ink >> shift) & 255) * (1 - share) + ((other >> shift) & 255) * share;
  return inkOfChannels([channel(0), channel(8), channel(16)]);
}

export function fillColumn(
  { pixels, width }: Picture,
  x: Pixels,
  top: Pixels,
  bottom: Pixels,
  ink: Ink,
): void {
  for (let y = top; y < bottom; y += 1) pixels[y * width + x] = ink;
}

/** Stacks the layers upwards, `full` reaching `top`. Any amount at all gets a pixel. */
export function paintStacked(
  picture: Picture,
  layers: Layer[],
  full: number,
  top: Pixels,
  height: Pixels,
): void {
  for (let x = 0; x < picture.width; x += 1) {
    let [sum, filled] = [0, 0];
    for (const { ink, values } of layers) {
      const value = values[x];
      if (!value) continue;
      sum += value;
      const reach = Math.min(height, Math.max(filled + 1, Math.round((sum / full) * height)));
      fillColumn(picture, x, top + height - reach, top + height - filled, ink);
      filled = reach;
    }
  }
}

interface BitmapProps {
  width: Pixels;
  height: Pixels;
  paint: (picture: Picture) => void;
}

/** Paints whenever it is rendered, so its parent should be memoised. */
export function Bitmap({ width, height, paint }: BitmapProps): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    paint({ pixels: new Uint32Array(image.data.buffer), width });
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  });
  return <canvas ref={canvas} width={width} height={height} style={{ height }} />;
}
