// Turns `docs/` into the manual that the page shows and searches. See `src/shell/manual.rs`.
import { readFile, readdir } from "node:fs/promises";
import { Marked } from "marked";
import { getHeadingList, gfmHeadingId } from "marked-gfm-heading-id";

const DOCS = new URL("../../docs/", import.meta.url);
const ID_PREFIX = "manual-";
/** The pages by reader. Each group opens with its guide, and a page that no group lists comes last. */
const GROUPS = [
  ["README", "tutorial", "using", "scenario", "report", "compatibility", "limits"],
  ["for-researchers", "policies", "experiments", "models", "traffic", "fast", "validation"],
  ["for-operators", "slurm", "traces", "scheduling", "organisations", "advice"],
  ["for-llm-engineers", "transformers", "failures"],
  ["for-teachers", "sharing", "parameter-servers", "federated"],
  ["for-contributors", "architecture", "interfaces", "performance"],
].map((group) => group.map((name) => `${name}.md`));
/** An em space, which sets a page's title in under its guide's in the list of pages. */
const INDENT = "\u2003";

/**
 * The words of a token, without their markup.
 * @param {import("marked").Token} token
 * @returns {string}
 */
function words(token) {
  if (token.type === "table") return token.rows.flat().flatMap((/** @type {any} */ cell) => [...cell.tokens.map(words), " "]).join("");
  if (token.type === "list") return token.items.map(words).join(" ");
  if ("tokens" in token && token.tokens) return token.tokens.map(words).join("");
  return "text" in token ? token.text : " ";
}

/**
 * @param {string} file
 * @param {string[]} files All of the manual's.
 */
async function page(file, files) {
  const marked = new Marked(gfmHeadingId({ prefix: ID_PREFIX }), {
    renderer: {
      link({ href, tokens }) {
        const [text, place] = [this.parser.parseInline(tokens), href.startsWith("#") ? file + href : href];
        if (href.startsWith("https://")) return `<a href="${href}" target="_blank" rel="noreferrer">${text}</a>`;
        // The repository's other files are not part of the page.
        return files.includes(place.split("#")[0]) ? `<a href="" data-place="${place}">${text}</a>` : text;
      },
      image: () => "",
    },
  });
  const source = await readFile(new URL(file, DOCS), "utf8");
  // Blocks that scroll sideways must be within the keyboard's reach.
  const html = marked.parse(source, { async: false }).replace(/<(pre|table)>/g, '<$1 tabindex="0">');
  const sections = getHeadingList().map(({ id, raw }) => ({ anchor: id.slice(ID_PREFIX.length), title: raw, text: "" }));
  let section = -1;
  for (const token of marked.lexer(source)) {
    if (token.type === "heading") section++;
    else sections[section].text += `${words(token).replace(/\s+/g, " ")} `;
  }
  const isGuide = GROUPS.some(([guide]) => guide === file);
  return { file, title: (isGuide ? "" : INDENT) + sections[0].title, html, sections };
}

/** @returns {Promise<string>} */
export async function manualAsJson() {
  const all = (await readdir(DOCS)).filter((file) => file.endsWith(".md")).sort();
  const files = [...new Set([...GROUPS.flat(), ...all])];
  const pages = [];
  // The list of headings is the last parse's, so the pages take turns.
  for (const file of files) pages.push(await page(file, files));
  return JSON.stringify(pages);
}
