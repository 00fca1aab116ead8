// SPDX-License-Identifier: MIT
// Figures as the text report words them, and elements. Text only ever enters the page as text nodes.

/** @typedef {string | Node} Content */

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Content} children
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...children);
	return made;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function link(text, action) {
	const made = element('a', '', text);

	made.href = '#';
	made.onclick = event => {
		event.preventDefault();
		action();
	};
	return made;
}

/**
 * Whether the click that is being handled only ended the selecting of some text there.
 * @param {Node} clicked
 */
function selectsText(clicked) {
	const selection = getSelection();

	return Boolean(selection && !selection.isCollapsed && selection.containsNode(clicked, true));
}

/**
 * @param {MouseEvent} event
 * @param {string[]} lines none hide it
 */
function tipShow(event, lines) {
	const tip = byId('tip');

	tip.hidden = !lines.length;
	tip.replaceChildren(...lines.map(line => element('div', '', line)));
	tip.style.left = '0';
	tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
	const below = event.clientY + 18;
	tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 10}px`;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
	return Math.max(low, Math.min(value, high));
}

/** @param {number} count */
function countText(count) {
	return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} several
 */
function counted(count, one, several = `${one}s`) {
	return `${countText(count)} ${count === 1 ? one : several}`;
}

/**
 * As printf() does it, which rounds an exact half to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function fixedText(value, decimals) {
	const exact = value.toFixed(decimals + 20), kept = exact.slice(0, decimals ? -20 : -21);

	return /50{19}$/.test(exact) && /[02468]$/.test(kept) ? kept : value.toFixed(decimals);
}

/**
 * @param {number} part
 * @param {number} whole
 */
function shareText(part, whole) {
	const percent = whole ? 100 * part / whole : 0;

	if (percent > 0 && percent < 0.05)
		return '<0.1%';
	return percent < 100 && percent >= 99.95 ? '>99.9%' : `${fixedText(percent, 1)}%`;
}

/** @param {number} ns */
function durationText(ns) {
	const units = ['ns', 'µs', 'ms', 's'];
	let unit = 0;

	for (; ns >= 999.5 && unit < units.length - 1; unit++)
		ns /= 1000;
	return `${fixedText(ns, !unit || ns >= 99.95 ? 0 : ns < 9.995 ? 2 : 1)} ${units[unit]}`;
}

/**
 * In seconds with every digit that it has, as --time takes it.
 * @param {number} ns
 */
function secondsText(ns) {
	return (ns / 1e9).toFixed(9).replace(/\.?0+$/, '');
}

/** @param {number} count */
function magnitudeText(count) {
	const power = clamp(Math.floor(Math.log10(count) / 3), 0, 4);

	return power ? `${fixedText(count / 1000 ** power, 1)} ${' kMGT'[power]}` : countText(count);
}

/** @param {number} mbS */
function rateText(mbS) {
	return mbS >= 1000 ? `${fixedText(mbS / 1000, 1)} GB/s` : `${countText(mbS)} MB/s`;
}

/**
 * @param {string} text
 * @param {number} most
 */
function shortened(text, most) {
	return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/**
 * Runs a key's action, and leaves the browser its own shortcuts.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
function keyDispatch(event, actions) {
	if (event.ctrlKey || event.altKey || event.metaKey || !actions[event.key])
		return;
	event.preventDefault();
	actions[event.key]();
}
