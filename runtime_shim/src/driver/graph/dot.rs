//! A graph in Graphviz's DOT language.

use super::{Graph, Operation};

impl Graph {
    pub fn to_dot(&self) -> String {
        format!("digraph dot {{\n{}}}\n", self.cluster())
    }

    fn cluster(&self) -> String {
        let mut dot = format!("subgraph cluster_{0} {{\nlabel=\"graph_{0}\";\n", self.id);
        let mut children = String::new();
        for node in self.nodes() {
            let operation = node.operation();
            dot += &format!(
                "\"{:?}\" [label=\"{}\\n{}\"];\n",
                node.handle,
                node.local_id,
                label(&operation)
            );
            if let Operation::Child { graph: child, .. } = operation {
                children += &child.cluster();
            }
        }
        for edge in self.edges_where(|_| true) {
            dot += &format!("\"{:?}\" -> \"{:?}\";\n", edge.from, edge.to);
        }
        dot + "}\n" + &children
    }
}

/// A PTX name holds nothing that DOT would need escaped.
fn label(operation: &Operation) -> String {
    match operation {
        Operation::Kernel(call) => {
            let (name, shape) = (call.function.kernel.name.to_string_lossy(), call.shape);
            format!("KERNEL {name}\\ngrid {:?}, block {:?}", shape.grid, shape.block)
        }
        Operation::Copy(copy, _) => format!("MEMCPY {:?} to {:?}", copy.from.start, copy.to.start),
        Operation::Fill(fill, _) => format!("MEMSET {:?}", fill.to.start),
        Operation::Host(..) => "HOST".into(),
        Operation::Child { graph: child, .. } => format!("GRAPH graph_{}", child.id),
        Operation::Empty => "EMPTY".into(),
        Operation::Wait(event) => format!("EVENT_WAIT {:?}", event.handle),
        Operation::Record(event) => format!("EVENT_RECORD {:?}", event.handle),
        Operation::Allocate(memory) => format!("MEM_ALLOC {:?}", memory.start()),
        Operation::Free(memory) => format!("MEM_FREE {:?}", memory.start()),
    }
}
