//! What rides on each entity, as linked lists of ids.
//!
//! This is an index over the parents that attachments and emitters hold. It is not a hecs
//! component, so that mounting an effect does not move its parent to another archetype.

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    first_child: u32,
    parent: u32,
    next: u32,
    previous: u32,
}

const ALONE: Node = Node { first_child: NONE, parent: NONE, next: NONE, previous: NONE };

#[derive(Default)]
pub(crate) struct Riders {
    /// By entity id.
    nodes: Vec<Node>,
}

impl Riders {
    pub fn clear(&mut self) {
        self.nodes.fill(ALONE);
    }

    /// Puts `child` on `parent`, in place of any earlier parent.
    pub fn link(&mut self, child: u32, parent: u32) {
        self.unlink(child);
        let len = child.max(parent) as usize + 1;
        if self.nodes.len() < len {
            self.nodes.resize(len, ALONE);
        }
        let next = std::mem::replace(&mut self.nodes[parent as usize].first_child, child);
        let node = &mut self.nodes[child as usize];
        node.parent = parent;
        node.next = next;
        node.previous = NONE;
        if next != NONE {
            self.nodes[next as usize].previous = child;
        }
    }

    pub fn unlink(&mut self, child: u32) {
        let Some(node) = self.nodes.get_mut(child as usize).filter(|node| node.parent != NONE)
        else {
            return;
        };
        let parent = node.parent;
        let next = node.next;
        let previous = node.previous;
        node.parent = NONE;
        match previous {
            NONE => self.nodes[parent as usize].first_child = next,
            _ => self.nodes[previous as usize].next = next,
        }
        if next != NONE {
            self.nodes[next as usize].previous = previous;
        }
    }

    /// The ids of a parent's riders. A restore does not keep their order, so sort them before it
    /// can matter.
    pub fn of(&self, parent: u32) -> impl Iterator<Item = u32> {
        let exists = |id: u32| (id != NONE).then_some(id);
        let first = self.nodes.get(parent as usize).and_then(|node| exists(node.first_child));
        std::iter::successors(first, move |&id| exists(self.nodes[id as usize].next))
    }
}
