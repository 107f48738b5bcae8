from agents.transfer.models.exports import Export, ExportFile
from agents.transfer.models.imports import Chunk, Import, Made, Remark, Upload

__all__ = ["Chunk", "Export", "ExportFile", "Import", "Made", "Remark", "Upload"]
