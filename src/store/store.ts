export interface ShelfContent {
  text: Record<string, string>;
  binary: Record<string, Buffer>;
}

/** A named place that lasts between runs, as it was when read. One that does not exist yet is empty. */
export interface Shelf extends ShelfContent {
  place: string;
  /** Fails with the code "conflict" if someone else wrote in the meantime. */
  replace(content: ShelfContent): Promise<void>;
}

export type Shelves = (name: string) => Promise<Shelf>;
