// SPDX-License-Identifier: MIT
// The bar of filters.

/** A longer menu is slow to open. The others can be reached by their names, or as threads. */
const MENU_MOST = 1000;

/** @template Value */
class Menu {
	/**
	 * @param {string} id
	 * @param {(value: Value) => void} choose
	 */
	constructor(id, choose) {
		this.select = /** @type {HTMLSelectElement} */ (byId(id));
		/** @type {Value[]} */
		this.values = [];
		this.select.onchange = () => choose(this.values[this.select.selectedIndex]);
	}

	/**
	 * @param {[Value, string][]} entries
	 * @param {string} [title]
	 */
	add(entries, title) {
		const group = title && entries.length ? this.select.appendChild(element('optgroup', '')) : this.select;

		if (title && group !== this.select)
			group.setAttribute('label', entries.length > MENU_MOST ? `${title}: the busiest ${countText(MENU_MOST)}` : title);
		for (const [value, text] of entries.slice(0, MENU_MOST)) {
			this.values.push(value);
			group.append(new Option(shortened(text, 100)));
		}
	}

	clear() {
		this.values = [];
		this.select.replaceChildren();
	}

	/** @param {Value} value */
	show(value) {
		this.select.selectedIndex = this.values.indexOf(value);
	}
}

class FilterBar {
	/** @param {Store} store */
	constructor(store) {
		const { profile } = store;

		this.store = store;
		/** @type {Menu<PageEvent>} */
		this.events = new Menu('event', event => store.filter({ event }));
		/** @type {Menu<Filters['process']>} */
		this.processes = new Menu('process', process => store.filter({ process, thread: null }));
		/** @type {Menu<?string>} */
		this.containers = new Menu('container', container => store.filter({ container, thread: null }));
		/** @type {?PageEvent} The one whose shares the menus show. */
		this.listed = null;

		this.events.add(profile.events.map(event => [event, event.isWait ? `${event.name} time` : event.name]));
		byId('container-label').hidden = profile.threads.every(thread => thread.container.startsWith('['));
		byId('inlined-label').hidden = !profile.hasInlined;
		inputById('inlined').onchange = () => store.set({ inlined: inputById('inlined').checked });
		byId('from').onchange = byId('until').onchange = () => this.rangeRead();
		byId('reset').onclick = () => store.filter(NO_FILTERS);
		byId('search').oninput = () => store.set({ search: inputById('search').value });
		store.listeners.push(changed => changed.has('tally') && this.show());
		this.show();
	}

	/**
	 * Every value that a thread has, the heaviest first.
	 * @template Key
	 * @param {(thread: Thread) => Key} keyOf
	 * @param {(key: Key) => string} nameOf
	 * @returns {[Key, string][]}
	 */
	entries(keyOf, nameOf) {
		const { profile, state: { filters } } = this.store;
		const sums = threadsWeigh(profile, filters.event.index, keyOf);
		const all = [...sums.values()].reduce((sum, weight) => sum + weight, 0);

		profile.threads.forEach(thread => weightAdd(sums, keyOf(thread), 0));
		return heaviestFirst(sums).map(([key, weight]) => [key, `${nameOf(key)} – ${shareText(weight, all)}`]);
	}

	menusFill() {
		const named = this.entries(thread => thread.process.name, name => name);
		const single = this.entries(thread => thread.process, ({ name, pid }) => pid < 0 ? name : `${name} ${pid}`);

		this.processes.clear();
		this.processes.add([[null, 'All']]);
		this.processes.add(named, 'By name');
		this.processes.add(single, 'By pid');
		this.containers.clear();
		this.containers.add([[null, 'All']]);
		this.containers.add(this.entries(thread => thread.container, id => id.slice(0, 12)));
	}

	rangeRead() {
		const { profile } = this.store;
		const [first, end] = ['from', 'until'].map((id, isEnd) => {
			const text = inputById(id).value.trim();
			const ns = text ? Math.round(Number(text) * 1e9) : isEnd ? Infinity : 0;

			inputById(id).setAttribute('aria-invalid', String(Number.isNaN(ns)));
			return ns >= profile.about.untilNs ? profile.about.slices : profile.sliceOf(ns);
		});

		if (first < end)
			this.store.rangeSet(Math.floor(first), Math.ceil(end));
		else if (first >= end)
			byId('until').setAttribute('aria-invalid', 'true');
	}

	/**
	 * @param {string} text
	 * @param {Partial<Filters>} undoing
	 */
	chip(text, undoing) {
		const button = element('button', '', `${shortened(text, 40)} ✕`);

		button.setAttribute('aria-pressed', 'true');
		button.onclick = () => this.store.filter(undoing);
		return button;
	}

	show() {
		const { profile, tally, state: { filters, inlined } } = this.store;
		const { event, range, thread, cpu } = filters;
		const part = tally.isFiltered && !event.isWait ? ` (${shareText(tally.samples, event.samples)} of all)` : '';

		if (this.listed !== event)
			this.menusFill();
		this.listed = event;
		this.events.show(event);
		this.processes.show(filters.process);
		this.containers.show(filters.container);
		inputById('from').value = secondsText(profile.timeOf(range?.first ?? 0));
		inputById('until').value = secondsText(profile.about.fromNs + (range?.end ?? profile.about.slices) * profile.about.sliceNs);
		['from', 'until'].forEach(id => byId(id).removeAttribute('aria-invalid'));
		inputById('inlined').checked = inlined;
		inputById('reset').disabled = !tally.isFiltered;
		byId('chips').replaceChildren(...thread ? [this.chip(threadLabel(thread), { thread: null })] : [],
			...cpu === null ? [] : [this.chip(`CPU ${cpu}`, { cpu: null })]);
		byId('selected').replaceChildren(strong(tally.amount(tally.samples, tally.weight)), part);
	}
}
