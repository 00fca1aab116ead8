// SPDX-License-Identifier: MIT
// The flame graph. Only frames that are wide enough to see are ever made.

const ROW_PX = 20;
const FRAME_LEAST_PX = 3;
const LABEL_LEAST_PX = 24;
const FRAMES_MOST = 8000;
const USER_HUES = [218, 165, 265, 195, 120, 320, 240, 85];
const KERNEL_HUE = 30;

class Frame {
	/**
	 * @param {?Frame} parent
	 * @param {number} func -1 for the root
	 */
	constructor(parent, func) {
		this.parent = parent;
		this.func = func;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.samples = 0;
		this.weight = 0;
		/** @type {number[]} Its node. Inverted, pairs: a node that it stands for, and where that stack ends. */
		this.nodes = [];
		/** @type {?Frame[]} */
		this.children = null;
	}

	/**
	 * @param {Amounts} amounts
	 * @param {number} node
	 */
	add(amounts, node) {
		this.samples += amounts.samples[node];
		this.weight += amounts.weight[node];
	}

	/** The functions from the root to here. */
	path() {
		const path = [];

		for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent)
			path.push(frame.func);
		return path.reverse();
	}
}

/**
 * @param {Tally} tally
 * @param {Frame} frame
 */
function calleesFind({ tree, total }, frame) {
	const node = frame.nodes[0] ?? 0, children = [];

	for (let at = node + 1; at < node + tree.size[node]; at += tree.size[at]) {
		if (!total.has(at))
			continue;
		const child = new Frame(frame, tree.func[at]);

		child.nodes = [at];
		child.add(total, at);
		children.push(child);
	}
	return children;
}

/**
 * @param {Tally} tally
 * @param {Frame} frame
 */
function callersFind({ tree, self }, frame) {
	/** @type {Map<number, Frame>} */
	const children = new Map();
	const stackAdd = (/** @type {number} */ node, /** @type {number} */ leaf) => {
		let child = children.get(tree.func[node]);

		if (!child)
			children.set(tree.func[node], child = new Frame(frame, tree.func[node]));
		child.nodes.push(node, leaf);
		child.add(self, leaf);
	};

	for (let leaf = 1; !frame.parent && leaf < tree.count; leaf++)
		if (self.has(leaf))
			stackAdd(leaf, leaf);
	for (let i = 0; i < frame.nodes.length; i += 2)
		if (tree.parent[frame.nodes[i]])
			stackAdd(tree.parent[frame.nodes[i]], frame.nodes[i + 1]);
	return [...children.values()];
}

/** @param {string} text */
function textHash(text) {
	let hash = 0;

	for (let i = 0; i < Math.min(text.length, 200); i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return hash >>> 8;
}

class FlameGraph {
	/** @param {Store} store */
	constructor(store) {
		const flame = byId('flame');

		this.store = store;
		this.inverted = false;
		this.root = this.zoom = this.cursor = new Frame(null, -1);
		/** @type {number[]} The zoom that was asked for, which outlasts a filter that hides it. */
		this.wanted = [];
		/** @type {Map<Frame, HTMLElement>} Row by row, from the left. */
		this.boxes = new Map();
		/** @type {Map<?EventTarget, Frame>} */
		this.frames = new Map();
		/** @type {Map<Module, number>} The heavier modules are sure to get different ones. */
		this.hues = new Map();

		byId('top-down').onclick = () => this.invert(false);
		byId('invert').onclick = () => this.invert(true);
		byId('flame-reset').onclick = () => this.zoomTo(this.root);
		byId('flame-hint').textContent = store.profile.about.hasStacks ? 'Click a frame to zoom' :
			'By module, since the trace has no stacks: record with -g or --stacks dwarf';
		flame.onclick = ({ target }) => {
			const frame = this.frames.get(target);

			if (frame && !selectsText(/** @type {Node} */ (target)))
				this.zoomTo(frame);
		};
		flame.onpointermove = event => {
			const frame = this.frames.get(event.target), { narrow } = /** @type {HTMLElement} */ (event.target).dataset;

			tipShow(event, frame ? this.describe(frame) : narrow ? [narrow] : []);
		};
		flame.onpointerleave = event => tipShow(event, []);
		flame.onkeydown = event => this.keyHandle(event);
		store.listeners.push(changed => {
			if (changed.has('tally'))
				this.rebuild();
			else if (changed.has('search') || changed.has('look'))
				this.show();
		});
		this.rebuild();
	}

	/** @param {Frame} frame */
	childrenOf(frame) {
		return frame.children ??= (this.inverted ? callersFind : calleesFind)(this.store.tally, frame)
			.sort((a, b) => b.weight - a.weight || a.func - b.func);
	}

	rebuild() {
		this.root = this.zoom = new Frame(null, -1);
		this.root.add(this.store.tally.total, 0);
		for (const func of this.wanted) {
			const child = this.childrenOf(this.zoom).find(each => each.func === func);

			if (!child)
				break;
			this.zoom = child;
		}
		this.cursor = this.zoom;
		this.show();
	}

	/** @param {boolean} inverted */
	invert(inverted) {
		this.inverted = inverted;
		this.wanted = [];
		this.rebuild();
	}

	/** @param {Frame} frame */
	zoomTo(frame) {
		this.wanted = frame.path();
		this.zoom = this.cursor = frame;
		this.show();
		if (frame.parent && this.store.tally.tree.functions[frame.func].kind !== KIND.mark)
			this.store.set({ focus: frame.func });
	}

	/** @param {Frame} frame */
	describe(frame) {
		const { tally } = this.store, func = tally.tree.functions[frame.func];
		const ofZoom = frame.depth > this.zoom.depth && this.zoom.parent ? `, ${shareText(frame.weight, this.zoom.weight)} of the zoom` : '';

		return [func ? functionLabel(func) : 'all', ...func?.module ? [func.module.path || func.module.name] : [],
			`${tally.share(frame.weight)} (${tally.amount(frame.samples, frame.weight)})${ofZoom}`];
	}

	/**
	 * @param {string} className
	 * @param {number} depth
	 * @param {number} left
	 * @param {number} width parts of 1
	 */
	boxCreate(className, depth, left, width) {
		const box = element('div', className);

		box.style.cssText = `top:${depth * ROW_PX}px;left:${100 * left}%;width:${100 * width}%`;
		return box;
	}

	/**
	 * @param {Frame} frame
	 * @param {number} left
	 * @param {number} width
	 * @param {boolean} hasLabel
	 */
	frameCreate(frame, left, width, hasLabel) {
		const func = this.store.tally.tree.functions[frame.func], module = func?.module;
		const box = this.boxCreate(module ? '' : 'plain', frame.depth, left, width);

		if (hasLabel)
			box.textContent = func ? func.name : 'all';
		if (module) {
			if (!module.isKernel && !this.hues.has(module))
				this.hues.set(module, USER_HUES[this.hues.size % USER_HUES.length]);
			box.style.setProperty('--hue', String(this.hues.get(module) ?? KERNEL_HUE));
			box.style.setProperty('--shift', `${textHash(func.name) % 9 - 4}%`);
			box.classList.toggle('inlined', isInlined(func));
		}
		box.classList.toggle('match', Boolean(func && this.store.matches?.(func.name)));
		box.classList.toggle('above', frame.depth < this.zoom.depth);
		box.setAttribute('role', 'treeitem');
		box.setAttribute('aria-level', String(frame.depth + 1));
		this.boxes.set(frame, box);
		this.frames.set(box, frame);
		return box;
	}

	/**
	 * The zoomed frame and those below it, row by row.
	 * @param {DocumentFragment} into
	 */
	framesPlace(into) {
		const px = byId('frames').clientWidth, queue = [{ frame: this.zoom, left: 0 }];
		const widthOf = (/** @type {number} */ weight) => this.zoom.weight ? weight / this.zoom.weight : 0;
		let rows = 0;

		for (let { frame, left } of queue) {
			const width = frame === this.zoom ? 1 : widthOf(frame.weight), children = this.childrenOf(frame);
			let shown = 0, rest = 0;

			into.append(this.frameCreate(frame, left, width, width * px >= LABEL_LEAST_PX));
			for (const child of children) {
				if (widthOf(child.weight) * px < FRAME_LEAST_PX || queue.length >= FRAMES_MOST) {
					rest += child.weight;
					continue;
				}
				queue.push({ frame: child, left });
				left += widthOf(child.weight);
				shown++;
			}
			rows = Math.max(rows, frame.depth + 1);
			if (widthOf(rest) * px >= FRAME_LEAST_PX) {
				const box = into.appendChild(this.boxCreate('narrow', frame.depth + 1, left, widthOf(rest)));

				box.dataset.narrow = `${counted(children.length - shown, 'more frame')}, with ${this.store.tally.share(rest)}. Zoom in, or see the table.`;
				rows = frame.depth + 2;
			}
		}
		return rows;
	}

	show() {
		const { tally, matches } = this.store, { tree } = tally, into = document.createDocumentFragment(), above = [];

		this.boxes.clear();
		this.frames.clear();
		for (let frame = this.zoom.parent; frame; frame = frame.parent)
			above.push(frame);
		above.reverse().forEach(frame => into.append(this.frameCreate(frame, 0, 1, true)));
		byId('frames').style.height = `${this.framesPlace(into) * ROW_PX}px`;
		byId('frames').replaceChildren(into);
		byId('frames').classList.toggle('searching', Boolean(matches));
		byId('top-down').setAttribute('aria-pressed', String(!this.inverted));
		byId('invert').setAttribute('aria-pressed', String(this.inverted));
		inputById('flame-reset').disabled = this.zoom === this.root;
		this.cursorMove(this.boxes.has(this.cursor) ? this.cursor : this.zoom);
		byId('matches').replaceChildren();
		if (!matches)
			return;
		const found = tree.functions.map(func => matches(func.name));
		const { samples, weight } = tree.sum(tally.total, 1, node => found[tree.func[node]] ? 0 : -1);
		const sign = [...tally.pruned].some(func => found[func]) || tally.profile.about.poolsFunctions ? '≥' : '';
		byId('matches').append('Matches: ', strong(sign + tally.share(weight[0])), ` (${tally.amount(samples[0], weight[0])})`);
	}

	/** @param {Frame} frame */
	cursorMove(frame) {
		const [old, box] = [this.boxes.get(this.cursor), this.boxes.get(frame)], words = this.describe(frame);

		old?.classList.remove('cursor');
		old?.removeAttribute('id');
		box?.classList.add('cursor');
		box?.setAttribute('id', 'frame-cursor');
		box?.setAttribute('aria-label', words.join(', '));
		byId('flame').setAttribute('aria-activedescendant', 'frame-cursor');
		byId('frame-status').textContent = words.join('  ·  ');
		this.cursor = frame;
	}

	/** @param {KeyboardEvent} event */
	keyHandle(event) {
		const { cursor } = this, row = [...this.boxes.keys()].filter(frame => frame.depth === cursor.depth);
		const go = (/** @type {Frame | null | undefined} */ frame) => {
			if (!frame)
				return;
			this.cursorMove(frame);
			this.boxes.get(frame)?.scrollIntoView({ block: 'nearest' });
		};

		keyDispatch(event, {
			'ArrowUp': () => go(cursor.parent),
			'ArrowDown': () => go(this.childrenOf(cursor).find(child => this.boxes.has(child))),
			'ArrowLeft': () => go(row[row.indexOf(cursor) - 1]),
			'ArrowRight': () => go(row[row.indexOf(cursor) + 1]),
			'Enter': () => this.zoomTo(cursor),
			' ': () => this.zoomTo(cursor),
			'Escape': () => this.zoomTo(this.root),
		});
	}
}
