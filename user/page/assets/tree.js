// SPDX-License-Identifier: MIT
// The call tree that the views share: the page's stacks without lines, and maybe without inlined functions.

/** Samples and weights, by some index. */
class Amounts {
	/** @param {number} count */
	constructor(count) {
		this.samples = new Float64Array(count);
		this.weight = new Float64Array(count);
	}

	/**
	 * @param {number} index
	 * @param {Amounts} from
	 * @param {number} at
	 */
	add(index, from, at) {
		this.samples[index] += from.samples[at];
		this.weight[index] += from.weight[at];
	}

	/**
	 * A wait that began earlier has weight and no sample.
	 * @param {number} index
	 */
	has(index) {
		return this.samples[index] > 0 || this.weight[index] > 0;
	}
}

/** A tree in which a parent comes before its children, each of which has another function. */
class TreeBuilder {
	/** @param {number} most nodes */
	constructor(most) {
		this.count = 1;
		this.parent = new Int32Array(most);
		this.func = new Int32Array(most);
		this.bits = Math.ceil(Math.log2(most)) + 1;
		this.slots = new Int32Array(2 ** this.bits);
	}

	/**
	 * @param {number} parent
	 * @param {number} func
	 */
	child(parent, func) {
		let slot = Math.imul(Math.imul(parent, 0x85ebca6b) + func, 0x9e3779b1) >>> (32 - this.bits);

		for (let node; (node = this.slots[slot]); slot = (slot + 1) % this.slots.length)
			if (this.parent[node] === parent && this.func[node] === func)
				return node;
		this.parent[this.count] = parent;
		this.func[this.count] = func;
		return this.slots[slot] = this.count++;
	}
}

/** Its nodes are numbered depth first, so a subtree is a node and the size - 1 after it. */
class CallTree {
	/**
	 * Without stacks, each function stands under a frame for its module.
	 * @param {Profile} profile
	 * @param {boolean} inlined
	 */
	constructor(profile, inlined) {
		const { nodes, about } = profile;
		const built = new TreeBuilder(nodes.count * (about.hasStacks ? 1 : 2));
		/** @type {Map<?Module, number>} */
		const moduleFrames = new Map();

		this.inlined = inlined;
		this.functions = profile.functions.slice();
		/** For each of the profile's nodes. */
		this.nodeOf = new Int32Array(nodes.count);
		for (let i = 1; i < nodes.count; i++) {
			const func = this.functions[nodes.func[i]], { module } = func;
			let parent = this.nodeOf[nodes.parent[i]];

			if (!parent && !about.hasStacks && module) {
				if (!moduleFrames.has(module))
					moduleFrames.set(module, this.functions.push({ name: module.name, kind: KIND.mark, module, pid: 0 }) - 1);
				parent = built.child(0, moduleFrames.get(module) ?? 0);
			}
			this.nodeOf[i] = nodes.isLines[i] || (!inlined && isInlined(func)) ? parent : built.child(parent, nodes.func[i]);
		}
		this.count = built.count;
		this.parent = new Int32Array(this.count);
		this.func = new Int32Array(this.count);
		this.size = new Int32Array(this.count);
		this.renumber(built);
	}

	/** @param {TreeBuilder} built */
	renumber(built) {
		const sizes = new Int32Array(this.count).fill(1);
		const places = new Int32Array(this.count), nextFree = new Int32Array(this.count);

		for (let i = this.count - 1; i; i--)
			sizes[built.parent[i]] += sizes[i];
		this.size[0] = this.count;
		this.func[0] = -1;
		nextFree[0] = 1;
		for (let i = 1; i < this.count; i++) {
			const place = places[i] = nextFree[built.parent[i]];

			nextFree[built.parent[i]] += sizes[i];
			nextFree[i] = place + 1;
			this.parent[place] = places[built.parent[i]];
			this.func[place] = built.func[i];
			this.size[place] = sizes[i];
		}
		this.nodeOf = this.nodeOf.map(node => places[node]);
	}

	/**
	 * Adds up the nodes' totals by bucket. A sample counts once, however often its stack passes there.
	 * @param {Amounts} totals
	 * @param {number} count of buckets
	 * @param {(node: number) => number} bucketOf -1 for none
	 */
	sum(totals, count, bucketOf) {
		const sums = new Amounts(count), countedUntil = new Int32Array(count);

		for (let node = 1; node < this.count; node++) {
			const bucket = bucketOf(node);

			if (bucket >= 0 && node >= countedUntil[bucket]) {
				sums.add(bucket, totals, node);
				countedUntil[bucket] = node + this.size[node];
			}
		}
		return sums;
	}
}
