import { type RefObject, useLayoutEffect, useRef, useState } from "react";

export type Pixels = number;

export interface Size {
  width: Pixels;
  height: Pixels;
}

/** The inner size of an element, without its scroll bars. */
export function useSize(element: RefObject<HTMLElement | null>): Size {
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = (): void => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** Repaints a canvas whenever `paint` changes. It draws in CSS pixels, and is sharp at any density. */
export function useCanvas(
  { width, height }: Size,
  paint: (context: CanvasRenderingContext2D) => void,
): RefObject<HTMLCanvasElement | null> {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || width === 0) return;
    const [columns, rows] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    // Setting a size allocates the bitmap again, even when it is the same.
    if (context.canvas.width === columns && context.canvas.height === rows) context.reset();
    else Object.assign(context.canvas, { width: columns, height: rows });
    context.scale(devicePixelRatio, devicePixelRatio);
    paint(context);
  }, [width, height, paint]);
  return canvas;
}
