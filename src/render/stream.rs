//! Vertex and index buffers.

use miniquad::{BufferId, BufferSource, BufferType, BufferUsage, RenderingBackend};

/// A GPU runs up to two frames behind, and writing to a buffer that it has yet to read stalls the
/// CPU.
const FRAMES_IN_FLIGHT: usize = 3;

pub fn index_buffer(context: &mut dyn RenderingBackend, indices: &[u16]) -> BufferId {
    let source = BufferSource::slice(indices);
    context.new_buffer(BufferType::IndexBuffer, BufferUsage::Immutable, source)
}

pub fn vertex_buffer<T>(context: &mut dyn RenderingBackend, vertices: &[T]) -> BufferId {
    let source = BufferSource::slice(vertices);
    context.new_buffer(BufferType::VertexBuffer, BufferUsage::Immutable, source)
}

/// Vertices that change from frame to frame. Each fill goes to the least recently used buffer,
/// which grows to fit.
#[derive(Default)]
pub struct Stream([Option<BufferId>; FRAMES_IN_FLIGHT]);

impl Stream {
    pub fn fill<T>(&mut self, context: &mut dyn RenderingBackend, items: &[T]) -> BufferId {
        self.0.rotate_left(1);
        let oldest = &mut self.0[0];
        let roomy = oldest.filter(|&buffer| context.buffer_size(buffer) >= size_of_val(items));
        let buffer = roomy.unwrap_or_else(|| {
            oldest.iter().for_each(|&old| context.delete_buffer(old));
            let room = BufferSource::empty::<T>(items.len().next_power_of_two());
            context.new_buffer(BufferType::VertexBuffer, BufferUsage::Stream, room)
        });
        context.buffer_update(buffer, BufferSource::slice(items));
        *oldest.insert(buffer)
    }

    /// The buffer that was filled last.
    pub fn latest(&self) -> Option<BufferId> {
        self.0[0]
    }
}
