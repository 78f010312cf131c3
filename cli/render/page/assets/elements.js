// Making elements. Users' text only ever enters the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const formatCount = (number) => number.toLocaleString("en");
const inWords = (word) => word.replaceAll("_", " ");

// Children may be lists. Those that are empty or false are left out.
function make(tagName, className, ...children) {
  const element = document.createElement(tagName);
  if (className) element.className = className;
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

// A name or a few words of a user's, which cannot turn the text around them.
// It breaks after a slash or an underscore sooner than inside a word.
function isolated(text) {
  return make("bdi", "", text.split(/(?<=[/_])/).map((part) => [part, make("wbr", "")]));
}

const GOOD_WORDS = ["pass", "win", "better", "improved"];
const BAD_WORDS = ["fail", "failed", "loss", "worse", "regressed"];
const PLAIN_WORDS = ["tie", "both_bad", "n/a", "skipped", "settled", "void", "gained_a_grade"];

// Any other word is a cause.
function toneOf(word) {
  if (GOOD_WORDS.includes(word)) return "good";
  if (BAD_WORDS.includes(word)) return "bad";
  return PLAIN_WORDS.includes(word) ? "" : "warn";
}

const tag = (word) => make("span", `tag ${toneOf(word)}`, inWords(word));

function disclosure(title, isOpen, ...children) {
  const details = make("details", "", make("summary", "", title), children);
  details.open = isOpen;
  return details;
}
