// A site's search. `entries` stands before this: each has its page, its name, a remark, and more words to be found by.

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = entries.map(([, ...words]) => plain(words.join(" ")));
const field = document.querySelector("input[name=q]");

function search() {
  const query = plain(field.value).trim();
  const words = query.split(/\s+/);
  const found = query ? entries.filter((_, i) => words.every((word) => texts[i].includes(word))) : [];
  // Names that start with the query come first, and papers, which are many, after the other kinds.
  const rank = ([page, name]) => (plain(name).startsWith(query) ? 0 : 2) + (page.startsWith("papers") ? 1 : 0);
  const shown = found.map((entry) => [rank(entry), entry]).sort((a, b) => a[0] - b[0]).slice(0, 200);
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  document.getElementById("count").textContent =
    `${found.length.toLocaleString("en")} found${found.length > shown.length ? `; these are the first ${shown.length}` : ""}`;
  document.getElementById("found").replaceChildren(
    ...shown.map(([, [page, name, remark]]) => {
      const item = element("li");
      item.append(element("a", { href: page, textContent: name }), " ");
      item.append(element("small", { textContent: `${page.slice(0, page.indexOf("/") - 1)} \u00b7 ${remark}` }));
      return item;
    }),
  );
}

field.value = new URLSearchParams(location.search).get("q") ?? "";
field.oninput = search;
field.focus();
search();
