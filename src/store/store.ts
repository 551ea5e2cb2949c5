export interface StoreContent {
  text: Record<string, string>;
  binary: Record<string, Buffer>;
}

/** One named entry, as it was when it was read. An entry that does not exist yet is empty. */
export interface StoreEntry extends StoreContent {
  name: string;
  /** Where it is kept, for messages. */
  place: string;
  /** Absent if the entry does not exist yet. */
  resourceVersion: string | undefined;
}

/** Keeps data between runs. */
export interface Store {
  read(name: string): Promise<StoreEntry>;
  /** Replaces the entry's content. Fails with the code "conflict" if someone else wrote it after it was read. */
  write(entry: StoreEntry, content: StoreContent): Promise<StoreEntry>;
}
