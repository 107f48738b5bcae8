from agents.transfer.models.imports import Chunk, Import, Made, Remark, Upload

__all__ = ["Chunk", "Import", "Made", "Remark", "Upload"]
