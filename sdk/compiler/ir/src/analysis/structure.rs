//! Control flow as nested scopes: the dominator tree, with each loop folded into one node.
//!
//! Visiting a node and then its children in order visits every block after all that can precede
//! it in the same iteration. The function must be in the form that `canonicalise` gives.

use super::cfg::Cfg;
use super::loops::{Irreducible, Loops};
use crate::{Block, Function, Map, Set, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Block(Block),
    /// A whole loop. Its body is the node of its header; its children follow the loop.
    Loop(Block),
}

pub struct Structure {
    pub cfg: Cfg,
    pub loops: Loops,
    children: Map<Node, Vec<Node>>,
    parent: Map<Node, Node>,
    post_dominates_parent: Set<Node>,
    home: Vec<Option<Block>>,
}

impl Node {
    pub fn first_block(self) -> Block {
        let (Self::Block(block) | Self::Loop(block)) = self;
        block
    }
}

impl Structure {
    pub fn new(func: &Function) -> Result<Self, Irreducible> {
        let cfg = Cfg::new(func);
        let loops = Loops::new(func, &cfg)?;
        let mut home = vec![None; func.insts.len()];
        for &block in &cfg.order {
            func[block].insts.iter().for_each(|value| home[value.index()] = Some(block));
        }
        let mut structure = Self {
            cfg,
            loops,
            children: Map::default(),
            parent: Map::default(),
            post_dominates_parent: Set::default(),
            home,
        };
        let post_dominator = structure.post_dominators(func);
        for &block in &structure.cfg.order[1..] {
            let (node, level) = structure.entered_at(block);
            let parent = structure
                .node_in(level, structure.cfg.dominator(block))
                .expect("a header dominates its loop");
            structure.children.entry(parent).or_default().push(node);
            structure.parent.insert(node, parent);
            if post_dominator[&parent] == Some(node) {
                structure.post_dominates_parent.insert(node);
            }
        }
        Ok(structure)
    }

    pub fn children(&self, node: Node) -> &[Node] {
        self.children.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The parent of `node`, if whatever reaches the parent goes on to `node`.
    pub fn post_dominated_parent(&self, node: Node) -> Option<Node> {
        self.post_dominates_parent.contains(&node).then(|| self.parent[&node])
    }

    /// The block that defines a value; `None` for a leaf.
    pub fn def_block(&self, value: Value) -> Option<Block> {
        self.home[value.index()]
    }

    /// The loops that end between the definition of `value` and `user`, innermost first.
    pub fn loops_left(&self, value: Value, user: Block) -> impl Iterator<Item = Block> {
        self.def_block(value).into_iter().flat_map(move |home| self.loops.left_between(home, user))
    }

    pub fn preheader(&self, header: Block) -> Block {
        self.cfg.dominator(header)
    }

    pub fn latch(&self, header: Block) -> Block {
        *self.cfg.predecessors(header).last().expect("a header has a latch")
    }

    /// The node that a forward edge to `block` enters, and the loop in which that node lies.
    fn entered_at(&self, block: Block) -> (Node, Option<Block>) {
        if self.loops.is_header(block) {
            (Node::Loop(block), self.loops.parent(block))
        } else {
            (Node::Block(block), self.loops.innermost(block))
        }
    }

    /// The node directly inside the loop `level` that holds `block`.
    fn node_in(&self, level: Option<Block>, block: Block) -> Option<Node> {
        if self.loops.innermost(block) == level {
            return Some(Node::Block(block));
        }
        self.loops.around(block).find(|&header| self.loops.parent(header) == level).map(Node::Loop)
    }

    /// For each node, the nearest that all its paths pass before they end the iteration.
    fn post_dominators(&self, func: &Function) -> Map<Node, Option<Node>> {
        let mut successors: Map<Node, Vec<Option<Node>>> = Map::default();
        for &from in &self.cfg.order {
            for &to in func[from].exit.targets() {
                let within =
                    |level| self.node_in(level, to).filter(|_| !self.cfg.is_back_edge(from, to));
                let mut link =
                    |node, level| successors.entry(node).or_default().push(within(level));
                link(Node::Block(from), self.loops.innermost(from));
                for left in self.loops.left_between(from, to) {
                    link(Node::Loop(left), self.loops.parent(left));
                }
            }
        }
        let position = |node: Node| self.cfg.position(node.first_block());
        let mut nearest: Map<Node, Option<Node>> = Map::default();
        for node in
            self.cfg.order.iter().rev().flat_map(|&block| [Node::Block(block), Node::Loop(block)])
        {
            let common =
                successors.remove(&node).unwrap_or_default().into_iter().reduce(|left, right| {
                    let (mut left, mut right) = (left?, right?);
                    while left != right {
                        let earlier =
                            if position(left) < position(right) { &mut left } else { &mut right };
                        *earlier = nearest[earlier]?;
                    }
                    Some(left)
                });
            nearest.insert(node, common.flatten());
        }
        nearest
    }
}
