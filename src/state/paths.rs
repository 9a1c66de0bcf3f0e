//! Numbers for the paths of fields, such as `torpedoes.store.velocity`.

pub(super) struct Paths<'a> {
    nodes: Vec<Node<'a>>,
    /// The field that a walk is in.
    pub at: usize,
}

#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    parent: usize,
    children: Vec<usize>,
}

impl Default for Paths<'_> {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], at: 0 }
    }
}

impl<'a> Paths<'a> {
    /// Goes into a field, if that has been entered before.
    pub fn try_enter(&mut self, name: &str) -> bool {
        let children = &self.nodes[self.at].children;
        let found = children.iter().copied().find(|&child| self.nodes[child].name == name);
        self.at = found.unwrap_or(self.at);
        found.is_some()
    }

    pub fn enter(&mut self, name: &'a str) {
        if !self.try_enter(name) {
            let (parent, child) = (self.at, self.nodes.len());
            self.nodes.push(Node { name, parent, children: Vec::new() });
            self.nodes[parent].children.push(child);
            self.at = child;
        }
    }

    pub fn leave(&mut self) {
        self.at = self.nodes[self.at].parent;
    }

    /// The names that lead to a field, outermost first.
    pub fn names(&self, node: usize) -> Vec<&'a str> {
        let upward = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        let mut names: Vec<&str> =
            upward.take_while(|&node| node != 0).map(|node| self.nodes[node].name).collect();
        names.reverse();
        names
    }
}
