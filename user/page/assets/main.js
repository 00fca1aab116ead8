// SPDX-License-Identifier: MIT
// Starts the views, and has what belongs to none of them: the theme and the keys of the whole page.

/**
 * It follows the system's until the button is used.
 * @param {() => void} changed
 */
function themeStart(changed) {
	const system = matchMedia('(prefers-color-scheme: dark)'), { classList } = document.documentElement;
	const themeSet = (/** @type {boolean} */ dark) => {
		classList.toggle('dark', dark);
		byId('theme').textContent = dark ? 'Light' : 'Dark';
		changed();
	};

	system.onchange = () => themeSet(system.matches);
	byId('theme').onclick = () => {
		system.onchange = null;
		themeSet(!classList.contains('dark'));
	};
	themeSet(system.matches);
}

/**
 * @param {Store} store
 * @param {FlameGraph} flame
 */
function keysListen(store, flame) {
	byId('help-open').onclick = () => /** @type {HTMLDialogElement} */ (byId('help')).showModal();
	document.onkeydown = event => {
		if (event.target instanceof Element && event.target.closest('input:not([type=checkbox]), select, dialog'))
			return;
		keyDispatch(event, {
			'/': () => {
				byId('search').focus();
				inputById('search').select();
			},
			'i': () => flame.invert(!flame.inverted),
			'c': () => store.filter(NO_FILTERS),
			'd': () => byId('theme').click(),
			'?': () => byId('help-open').click(),
		});
	};
}

/** @param {Store} store */
function widthWatch(store) {
	let width = byId('page').clientWidth;

	new ResizeObserver(() => {
		if (width !== (width = byId('page').clientWidth))
			requestAnimationFrame(() => store.redraw());
	}).observe(byId('page'));
}

async function pageStart() {
	/** @type {?Store} */
	let store = null;

	themeStart(() => store?.redraw());
	if (!('DecompressionStream' in window))
		throw new Error('this browser is too old. Use Chrome 86, Firefox 113, Safari 16.4 or later');
	const columns = await columnsUnpack(byId('data').textContent ?? '').catch(() => {
		throw new Error('its data is damaged. Make it again with sep report --format html');
	});
	byId('data').remove();
	store = new Store(new Profile(columns));
	byId('page').hidden = false;
	byId('status').hidden = true;
	headerShow(store.profile);
	findingsShow(store);
	trustShow(store.profile);
	new FilterBar(store);
	new Timeline(store);
	keysListen(store, new FlameGraph(store));
	new Tables(store);
	if (columns.sheet)
		sheetsShow(store, columns);
	widthWatch(store);
}

pageStart().then(() => document.body.dataset.state = 'ready', error => {
	byId('status').hidden = false;
	byId('status').textContent = `This page cannot be shown: ${error.message}.`;
	document.body.dataset.state = 'failed';
});
