/**
 * Passes on items by their numbers, from 0, whatever order they come in. Trials are saved this way: were they saved as
 * they finish, a run that is stopped would keep its quick trials and lose its slow ones, which are the wedges.
 */
export function inOrder<Item>(deliver: (item: Item) => void): (index: number, item: Item) => void {
  const early = new Map<number, Item>();
  let next = 0;
  return (index: number, item: Item): void => {
    early.set(index, item);
    for (let due = early.get(next); due !== undefined; due = early.get(next)) {
      early.delete(next);
      deliver(due);
      next++;
    }
  };
}
