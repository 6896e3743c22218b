// Sphinx's own weights, except that the entries of the very name that was typed come first.
var Scorer = {
  score: ([, name, , , score, , kind]) => {
    const typed = new URLSearchParams(location.search).get("q").trim().toLowerCase();
    const ends = [" ", ".", "::"].some((mark) => ` ${name}`.toLowerCase().endsWith(mark + typed));
    // A member has a longer name than the function of the same name.
    return kind === "object" && ends ? 200 - name.length : score;
  },
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
